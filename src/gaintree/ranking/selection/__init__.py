"""Choosing the columns that add information to each other."""
