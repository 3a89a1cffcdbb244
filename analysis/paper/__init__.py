"""Ota & Maloney (2024): their data, their conventions and their numbers."""
