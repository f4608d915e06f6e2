"""Last-out accuracy of every model with default settings, and the quality of `taste`'s reasons."""

import argparse

import polars as pl
from common import dataset, markdown, report
from later import beauty

import kgmotif as km
from kgmotif.evaluation.control import with_shuffled_graph
from kgmotif.evaluation.reasons import ReasonsTask
from kgmotif.recommend.model import with_items

REASON_USERS = 1000
REASON_TARGETS = {
    "told by three reasons": {"at_least": 0.7},
    "rest is largest": {"at_most": 0.2},
    "led by a telling pattern": {"at_least": 0.5},
    "match share": {"at_least": 0.4},
    "borne out": {"at_least": 0.9},
    "faithful": {"at_least": 0.9},
}


def last_out(name, options):
    if name == "beauty":
        return beauty(options.validation)
    held = km.split(km.Dataset.read(dataset(name)), "last-out", seed=options.seed)
    return km.split(held.train, "last-out", ties="keep") if options.validation else held


def report_accuracy(held, options):
    names = ["popularity", "item-knn", "ease", "taste"]
    table = km.evaluate(held, names, task="ranking", ks=[10], seed=options.seed)
    columns = ["model", "task", "metric", "value", "low", "high"]
    ranking = table.filter(pl.col("metric") != "coverage")
    markdown(f"{options.name}, at 10", columns, ranking.select(columns).rows())
    ndcg = dict(table.filter(task="full", metric="NDCG").select("model", "value").rows())
    report("taste's full NDCG@10 over EASE's", ndcg["taste"] / ndcg["ease"], at_least=1.3)


def reason_figures(held, seed):
    """The metrics of `taste`'s reasons, for each horizon that the events have."""
    model = with_items(km.Taste(seed=seed).fit(held.train), held.known)
    task = ReasonsTask(held, REASON_USERS, seed)
    by_horizon = {}
    for horizon in ["next", "later"] if held.train.interactions.is_dated else ["next"]:
        task.horizon = horizon
        figures = task.figures(model, 10)
        by_horizon[horizon] = {metric: each.value for (_, metric, _), each in figures.items()}
    return by_horizon


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "name", nargs="?", default="ml-small-lean", help="A description, or beauty."
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--validation", action="store_true", help="Leave the test events out.")
    parser.add_argument("--only-reasons", action="store_true", help="Measure no accuracy.")
    options = parser.parse_args()
    held = last_out(options.name, options)
    if not options.only_reasons:
        report_accuracy(held, options)
    for horizon, figures in reason_figures(held, options.seed).items():
        for metric, target in REASON_TARGETS.items():
            report(f"{horizon}: {metric}", figures[metric], **target)
    shuffled = with_shuffled_graph(held, options.seed)
    for horizon, figures in reason_figures(shuffled, options.seed).items():
        report(f"{horizon}: match share on a shuffled graph", figures["match share"], at_most=0.1)


if __name__ == "__main__":
    main()
