"""Dense, sparse and Dask matrices behind one interface, each read where it lies."""
