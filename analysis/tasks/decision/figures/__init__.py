"""Figures of the decision task."""
