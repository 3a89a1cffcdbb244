"""The decision task's models, tests, findings and figures."""
