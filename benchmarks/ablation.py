"""What each part of `taste` is worth: last-out accuracy with one thing changed at a time."""

import argparse
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl
from common import dataset, markdown
from kgmotif.models.taste.terms.pattern_weights import PatternWeights

import kgmotif as km
from kgmotif.arrays import Ragged
from kgmotif.evaluation.control import with_shuffled_graph
from kgmotif.features.significant_patterns import significant_among
from kgmotif.features.threshold import default_min_count
from kgmotif.mining.itemsets.database import frequent_facts, project
from kgmotif.models.taste.scorer import TasteScorer

# A second hop through a commoner node would link nearly all items.
MOST_ITEMS_AT_THE_TURN = 30
METRICS = ["HR", "NDCG", "with a specific pattern", "pattern share"]


class Chunks(PatternWeights):
    """The papers' chunks as the candidates, weighed as closed patterns are."""

    def _significant(self, history):
        features = self.context.features
        items = history.histories.values
        minimum = default_min_count(len(items))
        scratch = np.zeros(len(features), np.int32)
        facts, counts = frequent_facts(features.by_item, items, minimum, scratch)
        database = project(features.by_item, items, facts, counts, scratch)
        chunks = features.chunks(items, minimum).facts
        scratch[facts] = np.arange(len(facts))
        candidates = Ragged(chunks.offsets, scratch[chunks.values])
        return significant_among(
            candidates, database, self.context.rates, history.is_liked, minimum, self._rules
        )


class ChunkedScorer(TasteScorer):
    """The usual terms, with `Chunks` in the place of `PatternWeights`."""

    @cached_property
    def config(self):
        usual = super().config
        terms = {
            Chunks if term is PatternWeights else term: config
            for term, config in usual.terms.items()
        }
        return replace(usual, terms=terms)


class ChunkedTaste(km.Taste):
    scorer_class = ChunkedScorer


def item_facts(data):
    """The triples whose subject is an item."""
    return data.graph.triples().filter(pl.col("subject").is_in(data.items.text.implode()))


def with_two_hops(data):
    """The graph, with more facts such as "has a director who acts in Unforgiven"."""
    facts = item_facts(data)
    turns = facts.filter(pl.len().over("object") <= MOST_ITEMS_AT_THE_TURN)
    paths = turns.join(turns, on="object").filter(pl.col("subject") != pl.col("subject_right"))
    hops = paths.select(
        "subject",
        predicate=pl.format("{}_of_{}", "predicate", "predicate_right"),
        object="end:" + pl.col("subject_right"),
    )
    return km.Graph.read(pl.concat([facts, hops]))


def changed(held, **fields):
    """The split, with these fields of its training data replaced."""
    known = {"interactions": held.known.interactions} | fields
    if "interactions" in fields:
        known["interactions"] = replace(fields["interactions"], items=held.known.items)
    return replace(held, train=replace(held.train, **fields), known=replace(held.known, **known))


def variants(held, seed):
    """For each variant's name, a function that gives its split and a maker of its model."""
    events = held.train.interactions
    untimed = replace(events, timestamps=np.full(len(events), np.nan))
    return {
        "default": lambda: (held, km.Taste),
        "single facts": lambda: (held, lambda seed: km.Taste(max_facts=1, seed=seed)),
        "chunks": lambda: (held, ChunkedTaste),
        "no patterns": lambda: (held, lambda seed: km.Taste(max_facts=0, seed=seed)),
        "two hops": lambda: (changed(held, graph=with_two_hops(held.known)), km.Taste),
        "shuffled graph": lambda: (with_shuffled_graph(held, seed), km.Taste),
        "no graph": lambda: (changed(held, graph=km.Graph.read()), km.Taste),
        "no order": lambda: (changed(held, interactions=untimed), km.Taste),
    }


def row(name, splits):
    """A variant's figures, averaged over the splits."""
    tables = []
    for seed, held in enumerate(splits):
        varied, model = variants(held, seed)[name]()
        tables.append(km.evaluate(varied, [model(seed=seed)], ks=[10], seed=seed))
    table = pl.concat(tables).filter(pl.col("task") != "sampled")
    means = dict(table.group_by("metric").agg(pl.mean("value")).rows())
    return [name, *(f"{means.get(metric, 0):.4f}" for metric in METRICS)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="ml-small-lean")
    parser.add_argument("--only", nargs="+", help="The names of the variants to run.")
    parser.add_argument("--seeds", type=int, default=1, help="How many seeds to average.")
    parser.add_argument("--validation", action="store_true", help="Leave the test events out.")
    options = parser.parse_args()
    data = km.Dataset.read(dataset(options.name))
    splits = [km.split(data, "last-out", seed=seed) for seed in range(options.seeds)]
    if options.validation:
        splits = [km.split(held.train, "last-out", ties="keep") for held in splits]
    names = options.only or variants(splits[0], 0)
    markdown(options.name, ["variant", *METRICS], (row(name, splits) for name in names))


if __name__ == "__main__":
    main()
