"""Items with no events: ranked among themselves, and inside ordinary lists."""

import argparse

import polars as pl
from common import dataset, markdown, report

import kgmotif as km

TARGETS = {"ml-small-lean": 0.38, "ml-1m-lean": 0.45}


def among_themselves(data, seed):
    """The figures of `taste` when only items with no events are ranked."""
    held = km.split(data, "new-items", seed=seed)
    table = km.evaluate(held, ["taste"], task="ranking", ks=[10], seed=seed)
    return dict(table.select("metric", "value").rows())


def hidden_before_the_last_event(data, seed):
    """A model that lacks each user's last event, and every event of a fifth of the items."""
    held = km.split(data, "last-out", seed=seed)
    without = km.split(held.train, "new-items", seed=seed)
    new = without.known.items.take(without.candidates)
    model = km.Taste(seed=seed).fit(without.train)
    return model, new, held


def in_lists(model, new, held):
    """The places and hits that new and old items get in top 10s.

    On merit, a place given to a new item is as often right as one given to an old item.
    """
    last = held.test.to_frame().filter(pl.col("user").is_in(model.users.implode()))
    candidates = held.known.items.take(held.candidates)
    lists = model.recommend(last["user"], k=300, candidates=candidates, reasons=False)
    # A hidden item that the user already had cannot be their last, so it is passed over.
    lists = lists.join(held.train.interactions.to_frame(), on=["user", "item"], how="anti")
    lists = lists.filter(pl.col("rank").rank().over("user") <= 10)
    is_new = pl.col("item").is_in(new.implode())
    places = lists.join(last.select("user", "item", hit=True), on=["user", "item"], how="left")
    return (
        places.group_by(new=is_new)
        .agg(
            pl.len() / len(places), hits=pl.col("hit").sum(), rate=pl.col("hit").count() / pl.len()
        )
        .join(last.group_by(new=is_new).agg(chosen=pl.len() / len(last)), on="new")
        .sort("new")
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="ml-small-lean")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    data = km.Dataset.read(dataset(options.name))

    figures = among_themselves(data, options.seed)
    report("HR@10 among new items", figures["HR"])
    report("NDCG@10 among new items", figures["NDCG"], at_least=TARGETS.get(options.name))
    table = in_lists(*hidden_before_the_last_event(data, options.seed))
    headers = ["new", "share of places", "hits", "hits a place", "share of last events"]
    markdown("In ordinary top 10s", headers, table.with_columns(pl.col("new").cast(str)).rows())


if __name__ == "__main__":
    main()
