"""The peers that several benchmarks run: gBolt, pyfim and Surprise, with their defaults."""

import os
import subprocess
import time
from pathlib import Path

import fast_gspan
import fim
import numpy as np
import surprise

from kgmotif.compiled import thread_count
from kgmotif.evaluation.ratings import RatingTask
from kgmotif.features.matrix import ItemFeatures
from kgmotif.features.threshold import default_min_count

GBOLT = Path(fast_gspan.__file__).parent / "vendor" / "gbolt" / "build" / "gbolt"
PAPERS_PEERS = {
    "kNN": lambda: surprise.KNNBasic(verbose=False),
    "NMF": lambda: surprise.NMF(random_state=0),
    "SVD": lambda: surprise.SVD(random_state=0),
    "SVD++": lambda: surprise.SVDpp(random_state=0, cache_ratings=True),
}
OTHER_PEERS = {
    "BaselineOnly": lambda: surprise.BaselineOnly(verbose=False),
    "KNNWithMeans": lambda: surprise.KNNWithMeans(verbose=False),
    "KNNWithZScore": lambda: surprise.KNNWithZScore(verbose=False),
    "KNNBaseline": lambda: surprise.KNNBaseline(verbose=False),
    "SlopeOne": surprise.SlopeOne,
    "CoClustering": lambda: surprise.CoClustering(random_state=0),
}


def gbolt(path, count, n_graphs, *options):
    """Run gBolt on a gSpan file, with a minimum count of graphs."""
    # gBolt rounds its threshold down.
    line = [GBOLT, "-i", path, "-s", str((count + 0.5) / n_graphs), *options]
    env = os.environ | {"OMP_NUM_THREADS": str(thread_count())}
    subprocess.run(line, check=True, capture_output=True, env=env)


def pyfim_input(data):
    """For each user, each of their items' facts."""
    by_item = ItemFeatures.of(data).by_item
    histories = data.interactions.histories
    facts = [by_item.row(item).tolist() for item in range(by_item.n_rows)]
    return [[facts[item] for item in histories.row(user)] for user in range(histories.n_rows)]


def pyfim_closed(histories):
    """The number of closed patterns in all these users' items."""
    return sum(
        len(fim.fpgrowth(items, target="c", supp=-default_min_count(len(items))))
        for items in histories
    )


def surprise_trainset(data):
    """The ratings as Surprise takes them. Its users and items are our inner indices."""
    events = data.interactions
    columns = (events.histories.row_indices, events.histories.values, events.ratings)
    rows = [(*row, None) for row in zip(*(column.tolist() for column in columns), strict=True)]
    reader = surprise.Reader(rating_scale=(np.nanmin(events.ratings), np.nanmax(events.ratings)))
    return surprise.Dataset(reader).construct_trainset(rows)


def surprise_figures(held, make):
    """The figures of `evaluate` by name, and `fit_seconds`."""
    task = RatingTask(held)
    trainset = surprise_trainset(held.train)
    start = time.perf_counter()
    model = make().fit(trainset)
    seconds = time.perf_counter() - start
    pairs = zip(
        task.users[task.items.row_indices].tolist(), task.items.values.tolist(), strict=True
    )
    expected = np.array([model.predict(user, item).est for user, item in pairs])
    figures = task.figures_of(expected, expected)
    return {key[1]: figure.value for key, figure in figures.items()} | {"fit_seconds": seconds}


def our_figures(table, model):
    """One model's figures in a table of `evaluate`, in the form of `surprise_figures`."""
    rows = table.filter(model=model)
    return dict(rows.select("metric", "value").rows()) | {"fit_seconds": rows["fit_seconds"][0]}
