"""Both papers' tables, measured on the papers' graph.

docs/background/benchmarks.md has the published ones.
"""

import argparse
from dataclasses import replace

import numpy as np
import polars as pl
from common import dataset, markdown
from peers import PAPERS_PEERS, our_figures, surprise_figures

import kgmotif as km
from kgmotif.features.matrix import ItemFeatures
from kgmotif.recommend.model import untrained_scorer, with_scorer

METRICS = [(metric, k) for metric in ("HR", "NDCG") for k in (5, 10, 20)]
RATING_METRICS = ["accuracy", "macro precision", "macro recall", "macro F1", "RMSE"]


def with_events(data, keep):
    return replace(data, interactions=data.interactions.keep(keep))


def as_in_the_paper(data):
    """The data without the events of films that have no facts, as the paper has it."""
    has_facts = ItemFeatures.of(data).by_item.lengths > 0
    return with_events(data, has_facts[data.interactions.histories.values])


def without_the_most_popular(data):
    """The data without films over three standard deviations above the mean number of users."""
    counts = data.interactions.item_counts()
    limit = counts[counts > 0].mean() + 3 * counts[counts > 0].std(ddof=1)
    print(f"\nLeft out: {(counts > limit).sum()} films with more than {limit:.0f} users.")
    return with_events(data, counts[data.interactions.histories.values] <= limit)


def sizes(data):
    """The numbers of users, films and events, and the sparsity."""
    events = data.interactions.compacted()
    users = len(events.users)
    items = len(events.items)
    return [users, items, len(events), f"{1 - len(events) / users / items:.1%}"]


def users_per_film(data):
    """The mean, the standard deviation and the quartiles of a film's number of users."""
    counts = data.interactions.item_counts()
    counts = counts[counts > 0]
    quartiles = np.quantile(counts, [0, 0.25, 0.5, 0.75, 1]).astype(int).tolist()
    return [f"{counts.mean():.2f}", f"{counts.std(ddof=1):.2f}", *quartiles]


def profile_facts(data):
    """How many distinct facts of each property are in anyone's profile, and the commonest."""
    # Profiles are the network's input, so they need no training.
    model = km.ProfileNet()
    untrained = with_scorer(model, untrained_scorer(model, km.split(data, "last-out").train))
    edges = untrained.profiles(untrained.users).to_frame().explode("edges").unnest("edges")
    labels = dict(zip(data.graph.nodes.text, data.graph.labels, strict=True))
    facts = edges.group_by("predicate", "object").len().sort(-pl.col("len").cast(int), "object")
    table = facts.group_by("predicate").agg("object").sort("predicate")
    return [[name, len(terms), labels[terms[0]]] for name, terms in table.rows()]


def ranking(data, name):
    """Yield each model's row of sampled ranking figures."""
    models = ["popularity", "item-knn", "profile-net"]
    table = km.evaluate(km.split(data, "last-out"), models, task="ranking").filter(task="sampled")
    for (model,), rows in table.group_by("model", maintain_order=True):
        figures = [rows.filter(metric=metric, k=k)["value"].item() for metric, k in METRICS]
        yield [name, model, *figures, f"{rows['fit_seconds'][0]:.0f}"]


def paper_of_2023():
    """Print Tables 2 to 6 of the paper on profiles and ranking."""
    sets = {
        n: as_in_the_paper(km.Dataset.read(dataset(f"{n}-papers"))) for n in ("ml-small", "ml-1m")
    }
    statistics = ["", "mean", "deviation", "min", "25%", "50%", "75%", "max"]
    markdown("Table 5", statistics, [[name, *users_per_film(data)] for name, data in sets.items()])
    for name, data in sets.items():
        rows = profile_facts(data)
        total = ["all", sum(row[1] for row in rows), ""]
        markdown(f"Table 3, {name}", ["property", "facts", "commonest"], [*rows, total])
    sets["ml-1m-3sig"] = without_the_most_popular(sets["ml-1m"])
    headers = ["", "users", "films", "events", "sparsity"]
    markdown("Tables 2 and 6", headers, [[name, *sizes(data)] for name, data in sets.items()])
    headers = ["", "model", *(f"{metric}@{k}" for metric, k in METRICS), "fit, s"]
    markdown(
        "Tables 4 and 6", headers, [row for n, data in sets.items() for row in ranking(data, n)]
    )


def paper_of_2021():
    """Print Tables 8 to 10 of the paper on predicting ratings."""
    data = km.Dataset.read(dataset("ml-small-papers"))
    ours = ["usual-rating", "rating-graph", "rating-graph:formula=table", "taste-rating"]
    for seed in range(3):
        held = km.split(data, "random", seed=seed)
        table = km.evaluate(held, {name: name for name in ours}, task="rating")
        results = {name: surprise_figures(held, make) for name, make in PAPERS_PEERS.items()}
        results |= {name: our_figures(table, name) for name in ours}
        rows = [[name, *map(figures.get, RATING_METRICS)] for name, figures in results.items()]
        markdown(f"Table {8 + seed}", ["", *RATING_METRICS], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("year", nargs="?", choices=["2021", "2023"], help="Only this paper.")
    year = parser.parse_args().year
    if year != "2021":
        paper_of_2023()
    if year != "2023":
        paper_of_2021()


if __name__ == "__main__":
    main()
