"""Trained vectors in use: each item's bias, and its affinity to past items."""

from dataclasses import dataclass

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32
from kgmotif.compiled import float_kernel, slices
from kgmotif.models.taste.blending import Blend
from kgmotif.models.taste.embedding import Features, compose
from kgmotif.models.taste.past import Past
from kgmotif.models.taste.pooling import BIAS_SCALE, POWER, pool

# Their double-precision copy stays in the cache. That of a million items would take a gigabyte.
_ITEMS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Vectors:
    """Sums are in double precision, so that a score's terms add up however they are grouped."""

    inputs: Float32
    outputs: Float32
    biases: Float64
    mixes: Float64
    blend: Blend[Float64]
    decays: Float64

    @classmethod
    def of(
        cls,
        features: Features,
        counts: Float64,
        decays: Float64,
        *,
        inputs: Float32,
        outputs: Float32,
        mixes: Float32,
        down: Float32,
        up: Float32,
    ) -> "Vectors":
        """Affinity to the item of an average event is zero. `counts` are the items' events."""
        items = np.arange(len(counts), dtype=np.int32)
        of_inputs, of_outputs = (compose(table, features, items) for table in (inputs, outputs))
        biases = BIAS_SCALE * of_outputs[:, 0].astype(np.float64)
        of_outputs -= np.einsum("i,ij", counts / counts.sum(), of_outputs)
        of_inputs[:, 0] = of_outputs[:, 0] = 0
        blend = Blend(down.astype(np.float64), up.astype(np.float64))
        return cls(of_inputs, of_outputs, biases, mixes.astype(np.float64), blend, decays)

    def scale(self, by_item: Float64) -> None:
        """In place, and so before any use: a million items' vectors take half a gigabyte."""
        self.outputs[:] *= by_item[:, None].astype(np.float32)

    def affinities(self, past: Past) -> Float64:
        """For each history and item, the sum over all past items."""
        pooled = pool(past.items, past.weights(self.decays, POWER), self.inputs, self.mixes)
        contexts = self.blend.contexts(pooled, self.blend.activities(pooled))
        if len(contexts) == 1:
            # BLAS would wake its threads, which costs more than this product.
            return _products(contexts[0], self.outputs)
        products = np.empty((len(contexts), len(self.outputs)))
        for part in slices(len(self.outputs), _ITEMS_AT_ONCE):
            np.matmul(contexts, self.outputs[part].astype(np.float64).T, out=products[:, part])
        return products

    def by_past_item(self, past: Past, items: Int32) -> Float64:
        """For one history: what each past item (column) adds to each item's affinity."""
        shares = (past.weights(self.decays, POWER) @ self.mixes) * self.inputs[past.items.values]
        activities = self.blend.activities(shares.sum(axis=0))
        pulls, _ = self.blend.backwards(activities, self.outputs[items].astype(np.float64))
        return pulls @ shares.T


@float_kernel
def _products(context: Float64, outputs: Float32) -> Float64:
    products = np.empty((1, len(outputs)))
    for item in range(len(outputs)):
        total = 0.0
        for d in range(len(context)):
            total += context[d] * outputs[item, d]
        products[0, item] = total
    return products
