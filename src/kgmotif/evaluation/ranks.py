"""Where a model ranks each held-out item."""

import numpy as np

from kgmotif.arrays import Int64, Rows
from kgmotif.compiled import in_threads
from kgmotif.evaluation.splits import Split
from kgmotif.models.base import Model


def sample_rivals(split: Split, size: int, seed: int) -> Rows:
    """For each user, `size` distinct items that they never had, or as many as there are."""
    random = np.random.default_rng(seed)
    histories = split.train.interactions.histories
    rows = []
    for user, held_out in zip(split.users, split.held_out, strict=True):
        had = np.append(histories.row(user), held_out)
        drawn = random.choice(split.candidates, min(size + len(had), len(split.candidates)), False)
        rows.append(drawn[~np.isin(drawn, had)][:size])
    return Rows.of(rows)


def held_out_ranks(model: Model, split: Split, rivals: Rows) -> dict[str, Int64]:
    """Ranks among all unseen items ("full") and among `rivals` ("sampled").

    A tie counts against the held-out item.
    """

    def rank_part(part: slice) -> tuple[Int64, Int64]:
        histories = model.histories.take(split.users[part])
        scores = model.scores(histories)
        rows = np.arange(len(scores))
        is_ahead = ~(scores < scores[rows, split.held_out[part]][:, None])
        is_ahead[rows, split.held_out[part]] = False
        is_ahead[histories.items.owners, histories.items.values] = False
        sampled = rivals.take(rows + part.start)
        sampled = sampled.keep(is_ahead[sampled.owners, sampled.values])
        return is_ahead[:, split.candidates].sum(axis=1) + 1, sampled.lengths + 1

    parts = in_threads(rank_part, model.blocks(len(split.users)), f"Ranking with {model.name}")
    full, sampled = zip(*parts, strict=True)
    return {"full": np.concatenate(full), "sampled": np.concatenate(sampled)}
