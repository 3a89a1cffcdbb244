"""Simulated participants that drive the real trial code."""
