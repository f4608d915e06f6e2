"""`taste` beside EASE, with and without facts, on a random split of data that has no times."""

import argparse
import os
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from common import markdown, matrix, report
from scipy.linalg import solve
from scipy.sparse import vstack

import kgmotif as km
from kgmotif.evaluation.ranks import RankingTask
from kgmotif.models.popularity import PopularityScorer

LEAST_TAGGERS = 2
PENALTIES = (30, 100, 300)
FACT_WEIGHTS = (0, 0.5, 1, 2)


def read(name, **options):
    """A tab-separated file of the real data, as text."""
    path = Path(os.environ["KGMOTIF_DATA"]) / name
    return pl.read_csv(path, separator="\t", infer_schema=False, quote_char=None, **options)


def dbbook(seed):
    """A split of DBbook, with the likes of both published files."""
    headerless = {"has_header": False, "new_columns": ["user", "item", "like"]}
    events = pl.concat(read(f"dbbook/{part}2id.tsv", **headerless) for part in ("train", "test"))
    columns = ["subject", "object", "predicate"]
    facts = read("dbbook/props.tsv", has_header=False, new_columns=columns)
    facts = facts.with_columns(predicate="related_" + pl.col("predicate"))
    data = km.Dataset.read(interactions=events.filter(like="1").drop("like"), graph=facts)
    return km.split(data, "random", seed=seed)


def lastfm(seed):
    """A split of Last.fm, with tags as facts. A user's own tags on a test artist are left out."""
    events = read("lastfm/user_artists.dat", new_columns=["user", "item", "plays"])
    held = km.split(km.Dataset.read(interactions=events), "random", seed=seed)
    tags = read("lastfm/user_taggedartists.dat").select(user="userID", item="artistID", tag="tagID")
    tags = tags.join(held.test.to_frame(), on=["user", "item"], how="anti")
    agreed = tags.filter(pl.len().over("item", "tag") >= LEAST_TAGGERS)
    facts = agreed.select(subject="item", predicate=pl.lit("tag"), object="tag:" + pl.col("tag"))
    graph = km.Graph.read(facts)
    train = replace(held.train, graph=graph)
    known = replace(held.known, graph=graph)
    return replace(held, train=train, known=known)


@dataclass(kw_only=True, eq=False, repr=False)
class EaseWithFactsSettings:
    penalty: float
    fact_weight: float


class EaseWithFactsScorer(PopularityScorer):
    """EASE with each fact as one more user. It inverts the smaller of the two Gram matrices."""

    settings_class = EaseWithFactsSettings

    def learn(self):
        n_items = len(self.catalogue)
        facts = self.features.by_feature
        shared = self.settings.fact_weight * matrix(facts, n_items)[facts.lengths >= 2]
        rows = vstack([matrix(self.events.histories, n_items), shared], "csr")
        is_wide = rows.shape[0] < n_items
        gram = (rows @ rows.T if is_wide else rows.T @ rows).toarray()
        gram[np.diag_indices_from(gram)] += self.settings.penalty
        sides = (rows if is_wide else rows.T).toarray()
        solved = solve(gram, sides, assume_a="pos")
        spread = solved.T if is_wide else solved
        return {"rows": rows, "spread": spread, "left": 1 - (rows.T * spread).sum(axis=1)}

    def scores(self, users):
        rows = self.parameters["rows"]
        spread = self.parameters["spread"]
        left = self.parameters["left"]
        histories = matrix(users.events.histories, len(left))
        return ((histories @ spread) @ rows / left).astype(np.float64)


class EaseWithFacts(km.Model, EaseWithFactsSettings):
    scorer_class = EaseWithFactsScorer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["dbbook", "lastfm"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in options.names:
        held = {"dbbook": dbbook, "lastfm": lastfm}[name](options.seed)
        task = RankingTask(held, 1, options.seed)

        def figures(model, data, task=task):
            found = task.figures(model.fit(data).scorer, [10])
            return [found["full", metric, 10].value for metric in ("HR", "NDCG")]

        rows = []
        for weight, penalty in product(FACT_WEIGHTS, PENALTIES):
            peer = EaseWithFacts(penalty=penalty, fact_weight=weight)
            rows.append((f"EASE, penalty {penalty}, facts {weight}", *figures(peer, held.known)))
        ours = figures(km.Taste(seed=options.seed), held.train)
        markdown(name, ["model", "HR@10", "NDCG@10"], [*rows, ("taste", *ours)])
        best = max(row[2] for row in rows)
        report("taste's NDCG@10 over the best EASE's", ours[1] / best, at_least=1.05)


if __name__ == "__main__":
    main()
