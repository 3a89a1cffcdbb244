"""The estimation task's models, tests, findings and figures."""
