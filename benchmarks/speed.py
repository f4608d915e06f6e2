"""`taste` on ML-1M beside LightFM (fitting) and implicit's ALS (a top 10 for everyone)."""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from common import command, dataset, matrix, report, timed
from scipy.sparse import csr_matrix, hstack, identity
from threadpoolctl import threadpool_limits

import kgmotif as km
from kgmotif.profiles.facts import ItemFacts


def lightfm_seconds(data, events, epochs=20):
    """With each item's id and the facts that several items have. Its input is ready made."""
    from lightfm import LightFM

    facts = ItemFacts.of(data)
    shared = matrix(facts.by_item, len(facts))[:, facts.by_fact.lengths >= 2]
    features = csr_matrix(hstack([identity(len(data.items), np.float32), shared]))

    def fit():
        model = LightFM(no_components=64, loss="warp", random_state=0)
        model.fit(events, item_features=features, epochs=epochs, num_threads=os.cpu_count())

    return timed(fit, 1, warm_up=False)[0]


def als_seconds(events, width):
    from implicit.cpu.als import AlternatingLeastSquares

    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors=width, iterations=5, random_state=0)
        model.fit(events, show_progress=False)
        return timed(lambda: model.recommend(np.arange(events.shape[0]), events, N=10), 9)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="Skip the fits, and take this model.")
    path = parser.parse_args().model
    data = km.Dataset.read(dataset("ml-1m-lean"))
    events = csr_matrix(matrix(data.interactions.histories, len(data.items)))
    with tempfile.TemporaryDirectory() as folder:
        if path is None:
            path = Path(folder) / "model.kgm"
            command("demo")()
            fit = command("fit", "--dataset", dataset("ml-1m-lean"), "-o", path)
            ours, theirs = timed(fit, 1, warm_up=False)[0], lightfm_seconds(data, events)
            report("taste: fit, whole command", ours, "s")
            report("LightFM with facts: fit", theirs, "s")
            report("times faster", theirs / ours, at_least=4)
        model = km.load(path)
    ours = timed(lambda: model.recommend(model.users, reasons=False), 9)[0]
    theirs = als_seconds(events, model.width)
    report("taste: top 10 for all users, without reasons", ours, "s")
    report("ALS: the same", theirs, "s")
    report("times as long", ours / theirs, at_most=2)


if __name__ == "__main__":
    main()
