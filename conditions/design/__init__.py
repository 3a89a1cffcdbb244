"""The protocol: its model, files and validation, and the schedules, rewards and text that derive from it."""
