"""The declared result tables, and the conversion of typed results into their rows."""
