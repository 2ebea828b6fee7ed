"""Errors, warnings, checks of parameters and atomic files. Nothing here knows of matrices."""
