"""The layers of the vectors. Each has a `forward` and a `backward`, written out by hand.

A layer is made for one pass, and keeps from its forward what its backward needs. `backward` takes
the gradient of the output and gives that of the input. It puts the gradients of the layer's own
parameters, by name, into the dictionary that it is given. Any layer may work in place.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgmotif.arrays import Float32, Int32, Int64
from kgmotif.compiled import bare_kernel, popcount
from kgmotif.models.taste.network import simd
from kgmotif.models.taste.network.pooling import Prefixes, pool_prefixes, pool_prefixes_backward
from kgmotif.models.taste.network.products import add_product
from kgmotif.models.taste.network.simd import LANES, WIDE
from kgmotif.models.taste.network.softmax import Logits, Pushes

Floats = NDArray[np.floating[Any]]
Parameters = dict[str, Float32]
Gradients = dict[str, Float32]


class PrefixPooling:
    """For each event, the vectors of the events before it: averaged at each decay, then mixed."""

    def __init__(self, parameters: Parameters, prefixes: Prefixes) -> None:
        self._mixes = parameters["mixes"]
        self._prefixes = prefixes
        self._sums = simd.empty(*self._mixes.shape)

    def forward(self, vectors: Float32) -> Float32:
        self._vectors = vectors
        pooled = simd.empty(len(self._prefixes.items), vectors.shape[1])
        pool_prefixes(pooled, self._prefixes, vectors, self._mixes, self._sums)
        return pooled

    def backward(self, gradient: Float32, gradients: Gradients) -> Float32:
        """The gradient of each event's own vector."""
        gradients["mixes"] = simd.zeros(*self._mixes.shape)
        pool_prefixes_backward(
            gradient, gradients["mixes"], self._prefixes, self._vectors, self._mixes, self._sums
        )
        return gradient


class ResidualMLP:
    """`x + relu(x @ down) @ up`, which lets past items bear on one another's meaning.

    There is no bias, so once a history has switched the units on or off, the layer is a matrix
    times `x`. A past item's contribution is then exactly its own share of `x` times that matrix.
    Scoring uses this form, in double precision.
    """

    def __init__(self, parameters: Parameters) -> None:
        self._down = parameters["down"]
        self._up = parameters["up"]

    def forward(self, inputs: Floats) -> Floats:
        self._units = np.maximum(inputs @ self._down, 0)
        return np.asarray(inputs + self._units @ self._up)

    def backward(self, gradient: Floats) -> Floats:
        return np.asarray(gradient + (gradient @ self._up.T * (self._units > 0)) @ self._down.T)


class TrainingMLP:
    """The `ResidualMLP` with the gradients of its parameters.

    Training soon switches most units off for any one event, and those are passed over.

    Args:
        down_rows: The parameter `down`, transposed.
    """

    def __init__(self, parameters: Parameters, down_rows: Float32) -> None:
        self._down = parameters["down"]
        self._up = parameters["up"]
        self._down_rows = down_rows

    def forward(self, inputs: Float32) -> Float32:
        self._inputs = inputs
        self._units = simd.zeros(len(inputs), len(self._up))
        add_product(self._units, inputs, self._down)
        self._offsets = np.zeros(len(inputs) + 1, np.int64)
        self._active = np.empty(self._units.size, np.int32)
        outputs = simd.empty(*inputs.shape)
        _blend(outputs, inputs, self._units, self._offsets, self._active, self._up)
        return outputs

    def backward(self, gradient: Float32, gradients: Gradients) -> Float32:
        of_down_rows = simd.zeros(*self._up.shape)
        gradients["down"] = of_down_rows.T
        gradients["up"] = simd.zeros(*self._up.shape)
        results = (gradient, of_down_rows, gradients["up"])
        units = (self._units, self._offsets, self._active)
        _blend_backward(*results, self._inputs, *units, self._down_rows, self._up)
        return gradient


class Dropout:
    """Multiplies each event's vector by its row of the masks."""

    def __init__(self, masks: Float32, rows: Int32) -> None:
        self._masks = masks
        self._rows = rows

    def forward(self, inputs: Float32) -> Float32:
        _mask(inputs, self._masks, self._rows)
        return inputs

    def backward(self, gradient: Float32, gradients: Gradients) -> Float32:
        return self.forward(gradient)


class Products:
    """Each event's context times its own item's vector, and times each negative's.

    Args:
        items: Each event's row of `vectors`.
        negatives: Those of the negatives.
        as_columns: The negatives' vectors, transposed.
    """

    def __init__(
        self, vectors: Float32, items: Int32, negatives: Int32, as_columns: Float32
    ) -> None:
        self._vectors = vectors
        self._items = items
        self._negatives = negatives
        self._as_columns = as_columns

    def forward(self, contexts: Float32, logits: Logits) -> None:
        """Add the products to the logits."""
        self._contexts = contexts
        add_product(logits.of_negatives, contexts, self._as_columns)
        _add_own_products(logits.of_true, contexts, self._vectors, self._items)

    def backward(self, pushes: Pushes) -> tuple[Float32, Float32]:
        """The gradients of the contexts, and of the events' vectors and then the negatives'."""
        n_events, width = self._contexts.shape
        of_contexts = simd.empty(n_events, width)
        of_vectors = simd.empty(n_events + len(self._negatives), width)
        of_vectors[n_events:] = 0
        rows = (self._items, self._negatives)
        _push(of_contexts, of_vectors, *pushes, self._contexts, self._vectors, *rows)
        return of_contexts, of_vectors


@bare_kernel
def _blend(
    outputs: Float32, inputs: Float32, units: Float32, offsets: Int64, active: Int32, up: Float32
) -> None:
    """It also lists each event's positive `units` in `active`, from its place in `offsets`."""
    one = np.uint64(1)
    for event in range(len(inputs)):
        end = offsets[event]
        for column in range(0, len(up), LANES):
            bits = simd.bits_above(simd.load(units, event, column, WIDE), 0)
            while bits:
                active[end] = column + popcount(~bits & (bits - one))
                bits &= bits - one
                end += 1
        offsets[event + 1] = end
        for column in range(0, inputs.shape[1], LANES):
            output = simd.load(inputs, event, column, WIDE)
            for entry in range(np.uint64(offsets[event]), np.uint64(offsets[event + 1])):
                unit = np.uint32(active[entry])
                output += units[event, unit] * simd.load(up, unit, column, WIDE)
            simd.store(outputs, event, column, output)


@bare_kernel
def _blend_backward(
    gradient: Float32,
    of_down_rows: Float32,
    of_up: Float32,
    inputs: Float32,
    units: Float32,
    offsets: Int64,
    active: Int32,
    down_rows: Float32,
    up: Float32,
) -> None:
    """`gradient` becomes that of the inputs, and each active unit becomes its own gradient."""
    for event in range(len(inputs)):
        entries = range(np.uint64(offsets[event]), np.uint64(offsets[event + 1]))
        for entry in entries:
            unit = np.uint32(active[entry])
            products = simd.zero(WIDE)
            for column in range(0, inputs.shape[1], LANES):
                of_output = simd.load(gradient, event, column, WIDE)
                products += of_output * simd.load(up, unit, column, WIDE)
                simd.add_to(of_up, unit, column, units[event, unit] * of_output)
            units[event, unit] = simd.total(products)
        for column in range(0, inputs.shape[1], LANES):
            of_input = simd.load(gradient, event, column, WIDE)
            vector = simd.load(inputs, event, column, WIDE)
            for entry in entries:
                unit = np.uint32(active[entry])
                of_input += units[event, unit] * simd.load(down_rows, unit, column, WIDE)
                simd.add_to(of_down_rows, unit, column, units[event, unit] * vector)
            simd.store(gradient, event, column, of_input)


@bare_kernel
def _mask(values: Float32, masks: Float32, rows: Int32) -> None:
    for event in range(len(values)):
        for column in range(0, values.shape[1], LANES):
            mask = simd.load(masks, rows[event], column, WIDE)
            simd.store(values, event, column, mask * simd.load(values, event, column, WIDE))


@bare_kernel
def _add_own_products(logits: Float32, contexts: Float32, vectors: Float32, items: Int32) -> None:
    for event in range(len(items)):
        for column in range(0, contexts.shape[1], LANES):
            vector = simd.load(vectors, items[event], column, WIDE)
            logits[event] += simd.total(vector * simd.load(contexts, event, column, WIDE))


@bare_kernel
def _push(
    of_contexts: Float32,
    of_vectors: Float32,
    slots: Int32,
    sizes: Float32,
    contexts: Float32,
    vectors: Float32,
    items: Int32,
    negatives: Int32,
) -> None:
    n_events, n_draws = slots.shape
    share = np.float32(1 / n_draws)
    for event in range(n_events):
        for column in range(0, contexts.shape[1], LANES):
            context = sizes[event] * simd.load(contexts, event, column, WIDE)
            simd.store(of_vectors, event, column, -1 * context)
            total = simd.zero(WIDE)
            for draw in range(n_draws):
                slot = np.uint32(slots[event, draw])
                total += simd.load(vectors, negatives[slot], column, WIDE)
                simd.add_to(of_vectors, n_events + slot, column, share * context)
            gap = share * total - simd.load(vectors, items[event], column, WIDE)
            simd.store(of_contexts, event, column, sizes[event] * gap)
