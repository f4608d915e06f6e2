"""Our side of a comparison with peers that need their own environments. See README.md here."""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

import kgmotif as km
from kgmotif.evaluation.ranks import RankingTask
from kgmotif.features.catalogue import Catalogue
from kgmotif.models.popularity import PopularityScorer
from kgmotif.models.scorer import NoSettings
from kgmotif.recommend.registry import model_named

DATASETS = Path(__file__).parents[1] / "datasets"


def export(held, folder):
    """Write the training events and the graph for the peers.

    Users and items go by their indices. Each user's events are in our order, oldest first.
    """
    folder.mkdir(parents=True, exist_ok=True)
    data = held.known
    rows = held.train.interactions.histories
    np.savez(folder / "events.npz", **rows._asdict(), n_items=len(data.items))
    graph = data.graph
    facts = {"subject": graph.subjects, "predicate": graph.predicates, "object": graph.objects}
    pl.DataFrame(facts).write_csv(folder / "facts.csv")
    links = pl.DataFrame({"node": data.item_nodes}).with_row_index("item")
    links.filter(pl.col("node") >= 0).write_csv(folder / "links.csv")


class StoredScores(PopularityScorer):
    """A peer's scores, served as a model's. `RankingTask` asks by history, not by user."""

    def holding(self, table):
        rows = self.events.histories
        self.by_history = {rows.row(user).tobytes(): row for user, row in enumerate(table)}
        assert len(self.by_history) == rows.n_rows, "Two users have the same history."
        return self

    def scores(self, users):
        rows = users.events.histories
        return np.array([self.by_history[rows.row(n).tobytes()] for n in range(rows.n_rows)], float)


def measure(held, folder, ours, seed):
    """Print the figures of our models and of each peer's saved scores, against the first."""
    task = RankingTask(held, 99, seed)
    models = {name: model_named(name, seed=seed).fit(held.train) for name in ours}
    scorers = {name: model.scorer.with_items(held.known) for name, model in models.items()}
    for path in sorted(folder.glob("*.npy")):
        scorers[path.stem] = StoredScores(NoSettings(), Catalogue(held.known), {}).holding(
            np.load(path)
        )
    first = {}
    for name, scorer in scorers.items():
        for key, figure in task.figures(scorer, [10]).items():
            if len(figure.influences):
                line = "{:<10}{:<8}{:>4}@{}".format(name, *key) + f"  {with_interval(figure)}"
                if key in first:
                    line += f"  against the first: {with_interval(figure.minus(first[key]))}"
                first.setdefault(key, figure)
                print(line)


def with_interval(figure):
    return "{:.3f} ({:.3f} to {:.3f})".format(figure.value, *figure.interval())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["export", "measure"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dataset", default="ml-small-lean")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", nargs="*", default=["taste"], help="Ours, to measure first.")
    options = parser.parse_args()
    data = km.Dataset.read(DATASETS / f"{options.dataset}.toml")
    held = km.split(data, "last-out", seed=options.seed)
    if options.step == "export":
        export(held, options.folder)
    else:
        measure(held, options.folder, options.model, options.seed)


if __name__ == "__main__":
    main()
