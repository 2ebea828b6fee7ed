"""Calls an engine, here or on Dask. Only ``cluster`` and ``task`` need Dask to be installed."""
