"""Fitting each model, comparing models, and the model file."""

import os
from importlib.util import find_spec

import numpy as np
from common import command, matrix
from implicit.evaluation import ranking_metrics_at_k, train_test_split
from implicit.nearest_neighbours import CosineRecommender
from lightfm import LightFM
from peers import PAPERS_PEERS, surprise_trainset
from scipy.sparse import csr_matrix, hstack, identity

import kgmotif as km
from features.bench import Feature
from kgmotif.compiled import thread_count
from kgmotif.features.matrix import ItemFeatures
from kgmotif.recommend.registry import model_named


def lightfm(bench):
    """A function that fits LightFM, with each item's id and the facts that several items have."""
    facts = ItemFeatures.of(bench.data)
    shared = matrix(facts.by_item, len(facts))[:, facts.by_feature.lengths >= 2]
    columns = csr_matrix(hstack([identity(len(bench.data.items), np.float32), shared]))
    settings = {"item_features": columns, "epochs": 20, "num_threads": thread_count()}
    return lambda: LightFM(64, loss="warp", random_state=0).fit(bench.events, **settings)


def cosine(events):
    """implicit's item neighbours by cosine, fitted."""
    model = CosineRecommender(km.ItemKNN().neighbours)
    model.fit(events.astype(np.float64), show_progress=False)
    return model


def inverse(events):
    """The inverse at the heart of EASE, as it is usually written, of the items that have events."""
    events = events[:, np.unique(events.indices)]
    products = (events.T @ events).toarray()
    products[np.diag_indices_from(products)] += km.Ease().regularisation
    return np.linalg.inv(products)


def evaluate_cosine(events):
    """Split the events, fit and measure, all with implicit."""
    train, test = train_test_split(events, random_state=0)
    ranking_metrics_at_k(cosine(train), train, test, show_progress=False)


def features(bench):
    events = bench.events
    trainset = surprise_trainset(bench.data)
    with_facts = lightfm(bench)
    # The other models learn nothing until they are asked.
    yardsticks = {
        "taste": ("LightFM with facts, 20 epochs", with_facts),
        "taste-rating": ("Surprise's SVD", lambda: PAPERS_PEERS["SVD"]().fit(trainset)),
        "item-knn": ("implicit's cosine", lambda: cosine(events)),
        "ease": ("EASE in plain NumPy", lambda: inverse(events)),
    }
    if find_spec("torch") and bench.size == "small":
        yardsticks["profile-net"] = yardsticks["taste"]
    for name, yardstick in yardsticks.items():
        yield Feature(
            f"`fit` {name}",
            *yardstick,
            lambda name=name: model_named(name).fit(bench.data),
            command(
                "fit", "--dataset", bench.description, "--model", name, "-o", bench.model_path(name)
            ),
        )
    options = ["--model", "item-knn", "--protocol", "random", "--task", "ranking"]
    yield Feature(
        "`evaluate` item-knn",
        "implicit's metrics",
        lambda: evaluate_cosine(events),
        lambda: km.evaluate(km.split(bench.data, "random"), ["item-knn"], task="ranking"),
        command("evaluate", "--dataset", bench.description, *options),
    )
    file = bench.model_file()
    copy = bench.folder / "copy.kgm"
    model = km.load(file)
    content = file.read_bytes()

    def write():
        with copy.open("wb") as opened:
            opened.write(content)
            os.fsync(opened.fileno())

    yield Feature("save a model", "writing its bytes", write, lambda: model.save(copy))
    yield Feature("load a model", "reading its bytes", file.read_bytes, lambda: km.load(file))
    yield Feature(
        "load it, and answer once",
        "reading its bytes",
        file.read_bytes,
        lambda: km.load(file).recommendations(model.users[0]),
    )
