"""The analysis of each task. `<task>/definition.py` lists everything that a task contributes."""
