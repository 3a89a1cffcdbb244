"""Simulated participants and power analysis."""
