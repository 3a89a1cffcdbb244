"""Preparation for a session: calibration, and validation of the rig and the protocol."""
