"""Figures of the estimation task."""
