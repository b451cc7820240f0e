"""Scoring columns against the class."""
