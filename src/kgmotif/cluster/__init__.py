"""The local functions, run a partition at a time on Dask, over folders that all machines see."""
