"""Infrastructure that all tasks share: scenes, the frame loop, text pages and the session runner."""
