"""The compiled loops over a fitted model."""
