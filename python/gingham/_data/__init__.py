"""The Matrix, its names and its kinds of values, and preprocessing."""
