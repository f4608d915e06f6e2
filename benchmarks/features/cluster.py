"""A Dask cluster of two one-thread workers on this machine. cluster.py has its costs by stage."""

import shutil

from common import command
from dask_processes import dask_processes

import kgmotif as km
from features.bench import Feature


def features(bench):
    file = bench.model_file()
    lists = bench.folder / "lists"
    out = bench.folder / "out.parquet"

    def anew(function):
        """Wrap a job to remove its output, or the next call would find the work done."""

        def call():
            function()
            shutil.rmtree(lists)

        return call

    with (
        dask_processes(bench.folder, 2) as (address, _),
        km.Cluster(address, bench.folder / "work") as cluster,
    ):
        yield Feature(
            "all top 10s with reasons, on Dask",
            "locally, in Python",
            lambda: km.load(file).recommend(bench.data.users.text).write_parquet(out),
            anew(lambda: cluster.recommend(file, lists)),
            anew(command("recommend", file, "--all", "-o", lists, "--scheduler", address)),
        )
