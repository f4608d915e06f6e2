"""The local functions, run a partition at a time on Dask, over folders that all machines see.

cluster      `Cluster`, with its jobs
pieces       cuts the input files into pieces that workers read
deciding     settles how cells are read, once for all pieces
shuffle      sorts the events of the pieces into partitions by user
partitioned  a dataset whose events stay in those partitions
fitting      fits `taste`: the client trains from the events on disk
mapped       a model that a worker opens without reading all of its events
deletions    keeps deleted users out of tables and fits
output       a result as a folder of Parquet parts
tasks        tasks that each write one file, so that a rerun skips them
"""
