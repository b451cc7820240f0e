"""Columns in bins that are made without a look at the class, and counts of their pairs."""
