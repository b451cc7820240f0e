"""Policies, the grower, pruning and the forest."""
