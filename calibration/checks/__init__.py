"""Checks of the display, the pen and the study directory. Each returns a `CheckResult`."""
