"""A package, so that files may share a name and ``io`` hides nothing of the standard library."""
