"""Reads matrices, gene sets and sample sheets from files."""
