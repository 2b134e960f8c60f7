"""A vault that was renamed or moved keeps its state, and a copy of it gets none."""
