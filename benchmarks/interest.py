"""How often `sort="interest"` finds something in simulated noise, and a pattern planted in it.

Each line is over `--seeds` graphs. A false discovery is a selected pattern that is not made of
planted values alone.
"""

import argparse

import numpy as np
import polars as pl
from bibliography import bibliography

import kgmotif as km

N_UNITS = 300
N_TAGS = 40
PLANTED_TAGS = ["t0", "t1", "t2"]
PLANTED_TOPICS = ["topic40", "topic41"]


def tags(seed, n_planted, spread):
    """Units with a tenth of the tags, or with a share that varies from unit to unit."""
    random = np.random.default_rng(seed)
    shares = 0.1 * random.lognormal(0, spread, (N_UNITS, 1))
    has = random.random((N_UNITS, N_TAGS)) < np.minimum(shares, 0.5)
    has[:n_planted, : len(PLANTED_TAGS)] = True
    rows = [(f"u{unit}", "tag", f"t{tag}") for unit, tag in zip(*np.nonzero(has), strict=True)]
    rows += [(f"u{unit}", "type", "Unit") for unit in range(N_UNITS)]
    return pl.DataFrame(rows, ["subject", "predicate", "object"], orient="row")


def measure(name, tables, planted, query, **search):
    n_graphs = 0
    n_false = 0
    n_found = 0
    for table in tables:
        patterns = km.mine(km.Graph.read(table), query, sort="interest", **search)
        values = [{node.term for node in one.nodes if not node.abstract} for one in patterns]
        is_true = [each <= set(planted) for each in values]
        n_graphs += 1
        n_false += not all(is_true)
        n_found += any(is_true)
    print(f"{name}: of {n_graphs}, {n_false} with a false discovery, {n_found} with the plant")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    seeds = range(parser.parse_args().seeds)
    for spread in (0, 0.7):
        for n_planted in (0, 10, 20, 30):
            measure(
                f"tags, spread {spread}, {n_planted} planted",
                (tags(seed, n_planted, spread) for seed in seeds),
                PLANTED_TAGS if n_planted else [],
                km.Query("Unit"),
                min_count=3,
            )
    for n_planted in (0, 20):
        measure(
            f"bibliography, {n_planted} planted",
            (bibliography(seed, 600, n_planted) for seed in seeds),
            PLANTED_TOPICS if n_planted else [],
            km.Query("Person", abstract="Paper", max_depth=2),
            top=20,
        )


if __name__ == "__main__":
    main()
