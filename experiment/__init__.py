"""Session execution: the trials, their front ends and the command line."""
