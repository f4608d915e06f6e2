"""Filtered Hits@k and MRR of `complete`, with its default settings, and its time.

    python benchmarks/completion.py fb15k-237 codex-s [--split valid] [--sample 2000]

A folder of KGMOTIF_DATA holds train, valid and test.parquet, with head, relation and tail. Rules
are learned from train alone. Each held-out fact is asked for from both ends. Other true answers, of
any split, are passed over, and every answer with the same score as the wanted one counts as above
it. One that is not among the answers is a miss, so the figures are lower bounds.
"""

import argparse
import os
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from common import markdown

import kgmotif as km
from kgmotif import progress

DEPTH = 100
"""The answers that each query gets, before other true ones are passed over."""
QUERY = ["given", "predicate", "asks_object"]


class Clock:
    """The seconds and the CPU seconds of each task, as a display of progress."""

    def __init__(self):
        self.seconds = Counter()
        self.cpu_seconds = Counter()

    @contextmanager
    def task(self, name, total=None):
        self.seconds[name] -= time.perf_counter()
        self.cpu_seconds[name] -= time.process_time()
        yield lambda steps: None
        self.seconds[name] += time.perf_counter()
        self.cpu_seconds[name] += time.process_time()

    def text(self, name):
        return f"{self.seconds[name]:.1f} s ({self.cpu_seconds[name]:.1f} of CPU)"


def both_ways(facts):
    """Two questions for each fact, with the answer that is `wanted`."""
    return pl.concat(
        facts.select(given=given, predicate="relation", asks_object=given == "head", wanted=wanted)
        for given, wanted in (("head", "tail"), ("tail", "head"))
    )


def answers_to(graph, questions, k):
    """The `answer` and `score` of each row of `complete`, with the question's columns."""
    queries = questions.select(
        subject=pl.when("asks_object").then("given"),
        predicate="predicate",
        object=pl.when(~pl.col("asks_object")).then("given"),
    )
    rows = km.complete(graph, queries, k=k).drop("predicate", "rule", "evidence")
    rows = rows.join(questions.with_row_index("query").cast({"query": pl.Int64}), "query")
    answer = pl.when("asks_object").then("object").otherwise("subject")
    return rows.select(*QUERY, "score", answer=answer)


def filtered_ranks(asked, answers, true, k):
    """The rank of each wanted answer, or null. `answers` has up to `k` for each question."""
    # Below the last answer of a full list, more may have its score.
    last_score = pl.when(pl.len().over(QUERY) == k).then(pl.col("score").min().over(QUERY))
    answers = answers.filter(pl.col("score") > last_score.fill_null(-1))
    is_true = true.select(*QUERY, answer="wanted", is_true=True).unique()
    answers = answers.join(is_true, [*QUERY, "answer"], how="left")
    answers = answers.sort("score", "is_true", descending=[True, False], nulls_last=False)
    rank = 1 + pl.col("is_true").is_null().cum_sum().over(QUERY)
    ranks = answers.select(*QUERY, wanted="answer", rank=rank)
    return asked.join(ranks, [*QUERY, "wanted"], how="left")["rank"]


def measure(name, split, sample):
    folder = Path(os.environ["KGMOTIF_DATA"]) / name
    splits = {part: pl.read_parquet(folder / f"{part}.parquet") for part in ("valid", "test")}
    graph = km.Graph.read(folder / "train.parquet")
    asked = both_ways(splits[split].sample(sample, seed=0) if sample else splits[split])
    questions = asked.select(QUERY).unique(maintain_order=True)
    clock = Clock()
    with progress.displayed(clock.task), clock.task("All"):
        answers = answers_to(graph, questions, DEPTH)
    ranks = filtered_ranks(asked, answers, both_ways(pl.concat(splits.values())), DEPTH)
    hits = [(ranks <= k).sum() / len(ranks) for k in (1, 3, 10)]
    return (
        name,
        len(ranks),
        *hits,
        (1 / ranks).sum() / len(ranks),
        *map(clock.text, ["Learning rules", "All"]),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="+", help="folders of KGMOTIF_DATA")
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    parser.add_argument("--sample", type=int, help="ask only for so many of the facts")
    options = parser.parse_args()
    markdown(
        f"Missing facts of the {options.split} split.",
        ["graph", "queries", "Hits@1", "Hits@3", "Hits@10", "MRR", "learning", "in all"],
        (measure(name, options.split, options.sample) for name in options.names),
    )
