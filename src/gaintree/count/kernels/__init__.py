"""The compiled loops that count."""
