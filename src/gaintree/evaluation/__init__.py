"""Scores on rows that a model did not see."""
