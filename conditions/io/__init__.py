"""Text decoding, and the CSV and YAML readers."""
