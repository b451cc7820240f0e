"""From bytes and frames to raw columns."""
