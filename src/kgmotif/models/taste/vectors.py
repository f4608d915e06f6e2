"""Trained vectors in use: each item's bias, and its affinity to past items."""

from dataclasses import dataclass

import numpy as np

from kgmotif.arrays import Float32, Float64
from kgmotif.models.histories import Histories, History
from kgmotif.models.taste.embedding import Features, compose
from kgmotif.models.taste.pooling import BIAS_SCALE, item_weights


@dataclass(frozen=True, eq=False)
class Vectors:
    """In double precision, so that a score's terms add up to it however they are grouped."""

    inputs: Float64
    outputs: Float64
    biases: Float64
    mixes: Float64
    decays: Float64

    @classmethod
    def of(
        cls, features: Features, inputs: Float32, outputs: Float32, mixes: Float32, decays: Float64
    ) -> "Vectors":
        items = np.arange(features.rows.n_rows, dtype=np.int32)
        of_inputs, of_outputs = (compose(table, features, items) for table in (inputs, outputs))
        return cls(
            inputs=of_inputs[:, 1:].astype(np.float64),
            outputs=of_outputs[:, 1:].astype(np.float64),
            biases=BIAS_SCALE * of_outputs[:, 0].astype(np.float64),
            mixes=mixes[:, 1:].astype(np.float64),
            decays=decays,
        )

    def by_past_item(self, history: History) -> Float64:
        """A row for each past item. Times an output vector, it is what that item adds."""
        weights = item_weights(history.is_liked, self.decays)
        return np.asarray((weights.T @ self.mixes) * self.inputs[history.items])

    def affinities(self, histories: Histories) -> Float64:
        """For each history and item, the sum over all past items."""
        contexts = [
            self.by_past_item(histories.one(u)).sum(axis=0) for u in range(histories.n_users)
        ]
        return np.reshape(contexts, (-1, self.outputs.shape[1])) @ self.outputs.T
