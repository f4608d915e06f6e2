"""Rules and missing facts, from a graph's file."""

import os
from pathlib import Path

import polars as pl
from common import command

import kgmotif as km
from features.bench import Feature


def features(bench):
    folder = Path(os.environ["KGMOTIF_DATA"]) / bench.pick("codex-s", "fb15k-237")
    facts = folder / "train.parquet"
    queries = bench.folder / "queries.csv"
    held_out = pl.read_parquet(folder / "valid.parquet").head(1_000)
    held_out.with_columns(tail=pl.lit(None, pl.String)).write_csv(queries)
    out = bench.folder / "out.csv"
    floor = ("`Graph.read` alone", lambda: km.Graph.read(facts))
    yield Feature(
        "`rules`",
        *floor,
        lambda: km.rules(km.Graph.read(facts)).to_frame(),
        command("rules", facts, "-o", out),
    )
    yield Feature(
        "`complete`, without queries",
        *floor,
        lambda: km.complete(km.Graph.read(facts)),
        command("complete", facts, "-o", out),
    )
    yield Feature(
        "`complete`, 1,000 queries",
        *floor,
        lambda: km.complete(km.Graph.read(facts), queries),
        command("complete", facts, "--queries", queries, "-o", out),
    )
