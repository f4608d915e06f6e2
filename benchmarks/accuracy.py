"""Last-out accuracy of every model with default settings, and how often reasons hold a pattern."""

import argparse

import polars as pl
from common import dataset, report

import kgmotif as km

# A pattern counts as weighed if it raises the item's odds by 5% or more.
LEAST_CONTRIBUTION = 0.05
SPECIFIC_SHARE = 0.05


def pattern_shares(model):
    """The shares of top-10 items with a pattern reason, and with a specific one."""
    table = model.recommend(model.users).with_row_index()
    reasons = table.explode("reasons").unnest("reasons")
    weighed = reasons.filter(pl.col("contribution") >= LEAST_CONTRIBUTION, kind="pattern")
    specific = weighed.filter(pl.col("pattern").struct.field("catalogue_share") < SPECIFIC_SHARE)
    return [part["index"].n_unique() / len(table) for part in (weighed, specific)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="ml-small-lean")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    data = km.Dataset.read(dataset(options.name))

    names = ["popularity", "item-knn", "ease", "taste"]
    table = km.evaluate(data, names, ks=[10], seed=options.seed)
    with pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=3, tbl_hide_column_data_types=True):
        print(table.drop("k"))
    ndcg = dict(table.filter(ranking="full", metric="NDCG").select("model", "value").rows())
    report("taste's full NDCG@10 over EASE's", ndcg["taste"] / ndcg["ease"], at_least=1.3)

    with_pattern, with_specific = pattern_shares(km.Taste(seed=options.seed).fit(data))
    report("share of top-10 items with a pattern reason", with_pattern, at_least=0.9)
    report("share with a specific one", with_specific, at_least=0.5)


if __name__ == "__main__":
    main()
