"""Worked steps, as data."""
