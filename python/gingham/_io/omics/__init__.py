"""The formats of expression data: GCT, GEO, 10x and AnnData."""
