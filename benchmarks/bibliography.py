"""A simulated bibliography, whose units differ a hundredfold in size and overlap heavily.

Authors and topics are drawn independently from heavy-tailed distributions, so it holds no
association unless one is planted. Nothing here is real.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

MOST_PAPERS = 100


def heavy_tailed(size, exponent):
    weights = np.arange(1, size + 1.0) ** -exponent
    return weights / weights.sum()


def bibliography(seed=0, n_papers=3_400, n_planted=0):
    """The triples, about 29,000 by default. `n_planted` papers get two given topics."""
    random = np.random.default_rng(seed)
    n_people = n_papers // 3
    productivity = np.minimum(heavy_tailed(n_people, 0.7), 0.9 * MOST_PAPERS / (3 * n_papers))
    productivity /= productivity.sum()
    popularity = heavy_tailed(150, 0.8)
    rows = []
    for person in range(n_people):
        rows.append((f"person{person}", "type", "Person"))
        rows.append((f"person{person}", "group", f"group{random.integers(8)}"))
    for index in range(n_papers):
        paper = f"paper{index}"
        authors = random.choice(n_people, random.integers(1, 6), replace=False, p=productivity)
        topics = random.choice(150, random.integers(1, 4), replace=False, p=popularity)
        if index < n_planted:
            topics = [40, 41]
        rows.append((paper, "type", "Paper"))
        rows += [(paper, "author", f"person{author}") for author in authors]
        rows += [(paper, "topic", f"topic{topic}") for topic in topics]
        rows.append((paper, "venue", f"venue{random.integers(30)}"))
        rows.append((paper, "year", f"year{random.integers(2000, 2015)}"))
    return pl.DataFrame(rows, ["subject", "predicate", "object"], orient="row")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a CSV file")
    parser.add_argument("--papers", type=int, default=3_400)
    parser.add_argument("--planted", type=int, default=0)
    arguments = parser.parse_args()
    bibliography(0, arguments.papers, arguments.planted).write_csv(arguments.output)
