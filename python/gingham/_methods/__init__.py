"""The estimators' base, and a package for each method."""
