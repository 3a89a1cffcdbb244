"""Measures: one estimate per participant, computed from their trials and fits."""
