"""Information gain and the trees built on it."""
