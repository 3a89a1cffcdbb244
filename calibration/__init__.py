"""The rig: its profile, its geometry, and checks that return a status, a message and a hint."""
