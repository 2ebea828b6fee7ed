"""Matrices without names: Matrix Market, NumPy and SciPy files."""
