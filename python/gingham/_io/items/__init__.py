"""Lists of items: baskets, FIMI files, long tables and gene sets."""
