"""Replay of logged pen traces through the trial code."""
