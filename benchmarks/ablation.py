"""What each part of `taste` is worth: accuracy with one thing changed at a time.

The shuffled graph is the control for what the graph is worth.
"""

import argparse
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl
from common import dataset, markdown

import kgmotif as km
from kgmotif.evaluation.control import with_shuffled_graph
from kgmotif.features.paths import PathsConfig
from kgmotif.models.taste.scorer import TasteScorer
from kgmotif.models.taste.terms.cooccurrence import Cooccurrence
from kgmotif.models.taste.terms.item_regression import ItemRegression
from kgmotif.models.taste.terms.repeats import Repeats
from kgmotif.models.taste.terms.trend import Trend

METRICS = ["HR", "NDCG", "with a specific pattern", "pattern share"]


def configured(change):
    """A kind of `Taste` that is fitted with a change to its usual config."""

    class ChangedScorer(TasteScorer):
        @cached_property
        def config(self):
            return change(super().config)

    class ChangedTaste(km.Taste):
        scorer_class = ChangedScorer

    return ChangedTaste


def without(left_out):
    """A kind of `Taste` that is fitted without one of its terms."""

    def change(usual):
        terms = {term: config for term, config in usual.terms.items() if term is not left_out}
        return replace(usual, terms=terms)

    return configured(change)


def without_paths(usual):
    """The config with no paths of two hops among the features."""
    return replace(usual, paths=PathsConfig(most_routes=0))


def changed(held, **fields):
    """The split, with these fields of its training data replaced."""
    known = {"interactions": held.known.interactions} | fields
    if "interactions" in fields:
        known["interactions"] = replace(fields["interactions"], items=held.known.items)
    return replace(held, train=replace(held.train, **fields), known=replace(held.known, **known))


def variants(held, seed):
    """For each variant's name, a function that gives its split and a maker of its model."""
    events = held.train.interactions
    untimed = replace(events, timestamps=np.full(len(events), np.nan), unmerged=None)
    return {
        "default": lambda: (held, km.Taste),
        "no trend": lambda: (held, without(Trend)),
        "no repeats": lambda: (held, without(Repeats)),
        "no counted pairs": lambda: (held, without(Cooccurrence)),
        "no regression": lambda: (held, without(ItemRegression)),
        "no match": lambda: (held, lambda seed: km.Taste(max_facts=0, seed=seed)),
        "no paths": lambda: (held, configured(without_paths)),
        "shuffled graph": lambda: (with_shuffled_graph(held, seed), km.Taste),
        "no graph": lambda: (changed(held, graph=km.Graph.read()), km.Taste),
        "no order": lambda: (changed(held, interactions=untimed), km.Taste),
    }


def row(name, splits, seen):
    """A variant's figures, averaged over the splits."""
    tables = []
    for seed, held in enumerate(splits):
        varied, model = variants(held, seed)[name]()
        tables.append(km.evaluate(varied, [model(seed=seed)], seen=seen, ks=[10], seed=seed))
    table = pl.concat(tables).filter(pl.col("task") != "sampled")
    means = dict(table.group_by("metric").agg(pl.mean("value")).rows())
    return [name, *(f"{means.get(metric, 0):.4f}" for metric in METRICS)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="ml-small-lean")
    parser.add_argument("--only", nargs="+", help="The names of the variants to run.")
    parser.add_argument("--seeds", type=int, default=1, help="How many seeds to average.")
    parser.add_argument("--validation", action="store_true", help="Leave the test events out.")
    parser.add_argument("--protocol", choices=["last-out", "later"], default="last-out")
    parser.add_argument("--seen", choices=["exclude", "allow", "only"], default="exclude")
    options = parser.parse_args()
    data = km.Dataset.read(dataset(options.name))
    splits = [km.split(data, options.protocol, seed=seed) for seed in range(options.seeds)]
    if options.validation:
        splits = [km.split(held.train, options.protocol, ties="keep") for held in splits]
    names = options.only or variants(splits[0], 0)
    rows = (row(name, splits, options.seen) for name in names)
    markdown(options.name, ["variant", *METRICS], rows)


if __name__ == "__main__":
    main()
