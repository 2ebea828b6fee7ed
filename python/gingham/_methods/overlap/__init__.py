"""Overlapping co-clusters, as the layers that give a matrix its shortest description."""
