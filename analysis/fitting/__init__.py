"""Models, and their fits to one participant's trials."""
