"""The two data sets without timestamps, each split at random."""

import os
from dataclasses import replace
from pathlib import Path

import polars as pl

import kgmotif as km

LEAST_TAGGERS = 2


def read(name, **options):
    path = Path(os.environ["KGMOTIF_DATA"]) / name
    return pl.read_csv(path, separator="\t", infer_schema=False, quote_char=None, **options)


def dbbook(seed):
    """The likes of both published files."""
    headerless = {"has_header": False, "new_columns": ["user", "item", "like"]}
    events = pl.concat(read(f"dbbook/{part}2id.tsv", **headerless) for part in ("train", "test"))
    facts = read(
        "dbbook/props.tsv", has_header=False, new_columns=["subject", "object", "predicate"]
    )
    facts = facts.with_columns(predicate="related_" + pl.col("predicate"))
    data = km.Dataset.read(interactions=events.filter(like="1").drop("like"), graph=facts)
    return km.split(data, "random", seed=seed)


def lastfm(seed):
    """Plays as ratings, and tags as facts. A user's own tags on a test artist are left out."""
    events = read("lastfm/user_artists.dat", new_columns=["user", "item", "rating"])
    held = km.split(km.Dataset.read(interactions=events), "random", seed=seed)
    tags = read("lastfm/user_taggedartists.dat").select(user="userID", item="artistID", tag="tagID")
    tags = tags.join(held.test.to_frame(), on=["user", "item"], how="anti")
    agreed = tags.filter(pl.len().over("item", "tag") >= LEAST_TAGGERS)
    facts = agreed.select(subject="item", predicate=pl.lit("tag"), object="tag:" + pl.col("tag"))
    graph = km.Graph.read(facts)
    return replace(
        held, train=replace(held.train, graph=graph), known=replace(held.known, graph=graph)
    )
