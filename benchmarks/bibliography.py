"""A simulated bibliography, whose units differ a hundredfold in size and overlap heavily.

Authors and topics are drawn from heavy-tailed distributions. With `in_teams`, a paper mostly has
the authors and topics of one team. Without, it holds no association unless one is planted. Nothing
here is real.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

MOST_PAPERS = 100
N_TEAMS = 25
N_TOPICS = 150
PULL_OF_A_TEAM = 200


def heavy_tailed(size, exponent):
    weights = np.arange(1, size + 1.0) ** -exponent
    return weights / weights.sum()


def draw(random, weights, most, team):
    """From one to `most` distinct indices, which favour those of the team, if there is one."""
    is_own = np.arange(len(weights)) % N_TEAMS == team
    weights = np.where(is_own, PULL_OF_A_TEAM * weights, weights)
    size = random.integers(1, most + 1)
    return random.choice(len(weights), size, replace=False, p=weights / weights.sum())


def bibliography(seed=0, n_papers=2_550, n_planted=0, *, in_teams=False):
    """The triples, about 29,000 by default. `n_planted` papers get two given topics."""
    random = np.random.default_rng(seed)
    n_people = n_papers // 3
    productivity = np.minimum(heavy_tailed(n_people, 0.7), 0.9 * MOST_PAPERS / (3 * n_papers))
    popularity = heavy_tailed(N_TOPICS, 0.8)
    rows = []
    for person in range(n_people):
        rows.append((f"person{person}", "type", "Person"))
        rows.append((f"person{person}", "group", f"group{random.integers(8)}"))
    for index in range(n_papers):
        paper = f"paper{index}"
        team = index % N_TEAMS if in_teams else None
        authors = draw(random, productivity, 5, team)
        topics = draw(random, popularity, 3, team)
        if index < n_planted:
            topics = [40, 41]
        rows.append((paper, "type", "Paper"))
        rows += [(paper, "author", f"person{author}") for author in authors]
        # A list of one's own papers is never quite complete, so this is no inverse of `author`.
        listers = authors[random.random(len(authors)) < 0.95]
        rows += [(f"person{author}", "publication", paper) for author in listers]
        rows += [(paper, "topic", f"topic{topic}") for topic in topics]
        rows.append((paper, "venue", f"venue{random.integers(30)}"))
        rows.append((paper, "year", f"year{random.integers(2000, 2015)}"))
    return pl.DataFrame(rows, ["subject", "predicate", "object"], orient="row")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a CSV file")
    parser.add_argument("--papers", type=int, default=2_550)
    parser.add_argument("--planted", type=int, default=0)
    parser.add_argument("--teams", action="store_true")
    arguments = parser.parse_args()
    triples = bibliography(0, arguments.papers, arguments.planted, in_teams=arguments.teams)
    triples.write_csv(arguments.output)
