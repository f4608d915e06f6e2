"""Last-out accuracy of every model with default settings, and the quality of their reasons."""

import argparse

import polars as pl
from common import dataset, markdown, report

import kgmotif as km


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="ml-small-lean")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    data = km.Dataset.read(dataset(options.name))

    names = ["popularity", "item-knn", "ease", "taste"]
    held = km.split(data, "last-out", seed=options.seed)
    table = km.evaluate(held, names, ks=[10], reason_users=1000, seed=options.seed)
    columns = ["model", "task", "metric", "value", "low", "high"]
    ranking = table.filter(pl.col("task") != "reasons", pl.col("metric") != "coverage")
    markdown(f"{options.name}, at 10", columns, ranking.select(columns).rows())
    ndcg = dict(table.filter(task="full", metric="NDCG").select("model", "value").rows())
    report("taste's full NDCG@10 over EASE's", ndcg["taste"] / ndcg["ease"], at_least=1.3)

    reasons = dict(table.filter(model="taste", task="reasons").select("metric", "value").rows())
    for metric, target in (
        ("with a pattern", 0.9),
        ("with a specific pattern", 0.5),
        ("faithful", 0.9),
    ):
        report(f"share of taste's top 10: {metric}", reasons[metric], at_least=target)
    report("share of the personal score that patterns carry", reasons["pattern share"])


if __name__ == "__main__":
    main()
