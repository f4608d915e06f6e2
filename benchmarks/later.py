"""What people choose later: `taste` beside bestsellers, their own frequent items and EASE.

A cell is NDCG@10 / recall@10. EASE shows the best of three penalties on the events that it is
tested on, which is in its favour. Ta-Feng and Amazon Beauty have no dates, so they are last-out.
"""

import argparse
import os
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from common import dataset, markdown, report

import kgmotif as km

EASE_PENALTIES = (100, 500, 2500)
RANKINGS = {"full": "new items", "repeats": "repeats", "all": "all"}


def real_data(*names):
    return Path(os.environ["KGMOTIF_DATA"], *names)


def retail(test_date, validation_date, validation):
    """Online Retail (Daqing Chen, UCI) without returns, fees and guests; 30 days are tested."""
    at = datetime.fromisoformat(validation_date if validation else test_date)
    lines = pl.read_csv(real_data("online-retail", "retail.csv.gz"), infer_schema=False).select(
        user=pl.col("CustomerID").str.strip_suffix(".0"),
        item="StockCode",
        order="InvoiceNo",
        timestamp=pl.col("InvoiceDate").str.to_datetime(),
        quantity=pl.col("Quantity").cast(pl.Int64),
        title=pl.col("Description").str.strip_chars(),
        price=pl.col("UnitPrice").cast(pl.Float64),
    )
    is_product = pl.col("item").str.contains(r"^\d{5}")
    lines = lines.filter(pl.col("user").is_not_null(), pl.col("quantity") > 0, is_product)
    earlier = lines.filter(pl.col("timestamp") < at)
    items = earlier.group_by("item").agg(pl.col("title").mode().min(), pl.median("price"))
    data = km.Dataset.read(interactions=lines.drop("title", "price"), items=items.sort("item"))
    return km.split(data, at=at, days=30)


def movielens(validation):
    """MovieLens 1M (GroupLens) without its undated events; 90 days are tested."""
    data = km.Dataset.read(dataset("ml-1m-lean"))
    dated = data.interactions.keep(~np.isnan(data.interactions.timestamps))
    at = "2000-10-01" if validation else "2001-01-01"
    return km.split(replace(data, interactions=dated), at=at, days=90)


def tafeng(validation):
    """Ta-Feng, as prepared by Li, Jullien, Ariannezhad and de Rijke; the last basket is tested."""
    parts = ["history"] if validation else ["history", "future"]
    lines = pl.concat(pl.read_parquet(real_data("tafeng", f"{part}.parquet")) for part in parts)
    return km.split(km.Dataset.read(interactions=lines.rename({"basket": "timestamp"})), "last-out")


def beauty(validation):
    """Amazon Beauty (Julian McAuley, UCSD). For the test, `valid` is among the training events."""
    events = pl.read_parquet(real_data("amazon-beauty", "events.parquet"))
    if validation:
        events = events.filter(pl.col("split") != "test")
    events = events.select("user", "item", timestamp="position")
    items = real_data("amazon-beauty", "items.parquet")
    return km.split(km.Dataset.read(interactions=events, items=items), "last-out")


class Case(NamedTuple):
    """A split, which is made for validation or not, and the least of `taste` by task and metric."""

    split: Callable
    targets: dict[tuple[str, str], float]


CASES = {
    "retail-november": Case(
        partial(retail, "2011-11-10", "2011-10-10"),
        {("full", "NDCG"): 0.155, ("all", "NDCG"): 0.37},
    ),
    "retail-june": Case(
        partial(retail, "2011-06-01", "2011-05-01"),
        {("full", "NDCG"): 0.155, ("all", "NDCG"): 0.36},
    ),
    "ml-1m": Case(movielens, {("full", "NDCG"): 0.18}),
    "tafeng": Case(tafeng, {("all", "recall"): 0.16}),
    "beauty": Case(beauty, {("full", "recall"): 0.128}),
}


def usual_models(held):
    """`taste`, and the peers that apply to a split."""
    bestsellers = "trending" if held.protocol == "later" else "popularity"
    return [bestsellers, *(["own-frequent"] if len(held.repeats) else []), "ease", "taste"]


def measured(held, names, shuffled_graph):
    """Each model's figures at 10, by task and metric. Plain "ease" is its best in each."""
    eases = [f"ease:regularisation={penalty}" for penalty in EASE_PENALTIES]
    runs = [run for name in names for run in (eases if name == "ease" else [name])]
    models = {run: run for run in runs}
    table = km.evaluate(held, models, task="ranking", ks=[10], shuffled_graph=shuffled_graph)
    if "ease" in names:
        table = table.with_columns(pl.col("model").replace(eases, "ease"))
    figures = {}
    for model, task, metric, value in table.select("model", "task", "metric", "value").rows():
        own = figures.setdefault(model, {})
        own[task, metric] = max(value, own.get((task, metric), 0))
    for own in figures.values():
        # With one test item for each user, the hit rate is the recall.
        own.setdefault(("full", "recall"), own["full", "HR"])
    return figures


def run(name, options):
    held = CASES[name].split(options.validation)
    figures = measured(held, options.model or usual_models(held), options.shuffled_graph)
    tasks = list(RANKINGS) if len(held.repeats) else ["full"]
    rows = [
        [model, *(f"{own[task, 'NDCG']:.4f} / {own[task, 'recall']:.4f}" for task in tasks)]
        for model, own in figures.items()
    ]
    title = f"{name}, validation" if options.validation else name
    markdown(title, ["model", *(RANKINGS[task] for task in tasks)], rows)
    if "taste" in figures and not options.validation:
        print()
        for (task, metric), target in CASES[name].targets.items():
            what = f"taste's {metric}@10, {RANKINGS[task]}"
            report(what, figures["taste"][task, metric], at_least=target)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, help="The data sets to run.")
    parser.add_argument("--model", nargs="+", help="The models to run, as `evaluate` names them.")
    parser.add_argument("--validation", action="store_true", help="Leave the test events out.")
    parser.add_argument("--shuffled-graph", action="store_true", help="Add the control.")
    options = parser.parse_args()
    for name in options.only or CASES:
        run(name, options)


if __name__ == "__main__":
    main()
