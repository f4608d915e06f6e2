"""Ten-fold accuracy of contrast patterns as features, beside the majority class.

The patterns are mined anew in each fold, with the transformer's defaults, and go into a logistic
regression with scikit-learn's defaults. Nothing is tuned. `--shuffled N` instead counts how many of
N runs on shuffled labels find a significant pattern.
"""

import argparse
import os
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from common import markdown
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

import kgmotif as km
from kgmotif.sklearn import PatternFeatures

DATA = Path(os.environ["KGMOTIF_DATA"])
FOLDS = StratifiedKFold(10, shuffle=True, random_state=0)
# `act` is the measured mutagenicity, from which the labels are made.
NUMBERS = ["lumo", "logp", "charge"]
INDICATORS = ["hasThreeOrMoreFusedRings", "hasFifeExamplesOfAcenthrylenes"]


class Task(NamedTuple):
    name: str
    graph: km.Graph
    query: km.Query
    labels: dict


def mutagenesis():
    """All 230 compounds. One is mutagenic if its `act` is above 0."""
    graph = km.Graph.read(DATA / "rdf/mutagenesis/mutagenesis.owl")
    acts = graph.measures.filter(pl.col("property").str.ends_with("#act"))
    labels = dict(zip(graph.nodes.take(acts["node"].to_numpy()), acts["low"] > 0, strict=True))

    def task(name, abstract, left_out, **options):
        excluded = ["act", *left_out]
        query = km.Query(
            "Compound",
            abstract=abstract,
            specific_types=True,
            exclude_properties=excluded,
            **options,
        )
        return Task(f"mutagenesis: {name}", graph, query, labels)

    bonded = ["Atom", "Bond"]
    parts = [*bonded, "RingStructure"]
    yield task("atoms and bonds", bonded, NUMBERS + INDICATORS, ends=bonded, all_edges=True)
    yield task("with rings and groups", parts, NUMBERS + INDICATORS, ends=parts, all_edges=True)
    yield task("with lumo, logp and the indicators too", parts, ["charge"], all_edges=True)


def codex():
    """Whether a person of CoDEx-S has an occupation, from their other facts."""
    facts = pl.read_parquet(DATA / "codex-s/train.parquet")
    jobs = facts.filter(relation="P106")
    people = jobs.select("head", relation=pl.lit("type"), tail=pl.lit("Person")).unique()
    graph = km.Graph.read(pl.concat([facts.select(people.columns), people]))
    query = km.Query("Person", exclude_properties="P106")
    for name, job in {"actor": "Q33999", "writer": "Q36180", "politician": "Q82955"}.items():
        has_job = jobs.group_by("head").agg((pl.col("tail") == job).any()).sort("head")
        yield Task(f"CoDEx-S: {name}", graph, query, dict(has_job.iter_rows()))


def accuracy(task):
    units = list(task.labels)
    labels = list(task.labels.values())
    majority = cross_val_score(DummyClassifier(), units, labels, cv=FOLDS)
    model = make_pipeline(PatternFeatures(task.graph, task.query), LogisticRegression())
    start = time.process_time()
    scores = cross_val_score(model, units, labels, cv=FOLDS, error_score="raise")
    seconds = (time.process_time() - start) / len(scores)
    error = scores.std(ddof=1) / np.sqrt(len(scores))
    return task.name, len(units), majority.mean(), scores.mean(), error, f"{seconds:.1f}"


def false_findings(task, n_runs):
    rng = np.random.default_rng(0)
    n_false = 0
    for _ in range(n_runs):
        labels = dict(zip(task.labels, rng.permutation(list(task.labels.values())), strict=True))
        n_false += len(km.mine(task.graph, task.query, labels=labels)) > 0
    return task.name, n_runs, n_false


if __name__ == "__main__":
    sets = {"mutagenesis": mutagenesis, "codex": codex}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=sets)
    parser.add_argument("--shuffled", type=int, metavar="N")
    given = parser.parse_args()
    tasks = (task for name in sets if given.only in (None, name) for task in sets[name]())
    if given.shuffled:
        rows = (false_findings(task, given.shuffled) for task in tasks)
        markdown("Shuffled labels", ["task", "runs", "with a significant pattern"], rows)
    else:
        headers = ["task", "units", "majority", "patterns", "standard error", "CPU s a fold"]
        markdown("Ten-fold accuracy", headers, map(accuracy, tasks))
