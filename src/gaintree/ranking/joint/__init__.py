"""Scoring columns together: in pairs, given others, and as repeats of each other."""
