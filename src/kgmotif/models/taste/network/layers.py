"""The layers of the network. Each has a `forward` and a `backward`, written out by hand.

A layer is made for one pass, and keeps from its forward what its backward needs. `backward` takes
the gradient of the output and gives that of the input. It puts the gradients of the layer's own
parameters, by name, into the dictionary that it is given.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgmotif.arrays import Float32, Int32, SparseMatrix
from kgmotif.compiled import float_kernel
from kgmotif.models.taste.network.pooling import Prefixes, pool_prefixes, pool_prefixes_backward
from kgmotif.models.taste.network.softmax import Pushes

Floats = NDArray[np.floating[Any]]
Parameters = dict[str, Float32]


class RowGradient(NamedTuple):
    """The gradient of an embedding table, as `features[items].T @ of_items`.

    It is left as that product, since a batch reaches few of the table's rows.
    """

    features: SparseMatrix
    items: Int32
    of_items: Float32


Gradients = dict[str, Float32 | RowGradient]


class FeatureEmbedding:
    """An item's vector is the weighted sum of its features' rows of the table `name`."""

    def __init__(self, parameters: Parameters, name: str, features: SparseMatrix) -> None:
        self._table = parameters[name]
        self._name = name
        self._features = features

    def forward(self, items: Int32) -> Float32:
        self._items = items
        return embed(self._table, self._features, items)

    def backward(self, grad_outputs: Float32, gradients: Gradients) -> None:
        gradients[self._name] = RowGradient(self._features, self._items, grad_outputs)


class PrefixPooling:
    """For each event, the vectors of the events before it: averaged at each decay, then mixed."""

    def __init__(self, parameters: Parameters, prefixes: Prefixes) -> None:
        self._mixes = parameters["mixes"]
        self._prefixes = prefixes

    def forward(self, vectors: Float32) -> Float32:
        self._vectors = vectors
        pooled, self._scales = pool_prefixes(self._prefixes, vectors, self._mixes)
        return pooled

    def backward(self, grad_outputs: Float32, gradients: Gradients) -> Float32:
        grad_inputs, gradients["mixes"] = pool_prefixes_backward(
            self._prefixes, self._vectors, self._mixes, self._scales, grad_outputs
        )
        return grad_inputs


class ResidualMLP:
    """`x + relu(x @ down) @ up`, which lets past items bear on one another's meaning.

    There is no bias, so once a history has switched the units on or off, the layer is a matrix
    times `x`. A past item's contribution is then exactly its own share of `x` times that matrix.
    """

    def __init__(self, parameters: Parameters) -> None:
        self._down = parameters["down"]
        self._up = parameters["up"]

    def forward(self, inputs: Floats) -> Floats:
        self._inputs = inputs
        self._activations = inputs @ self._down
        np.maximum(self._activations, 0, out=self._activations)
        return inputs + self._activations @ self._up

    def backward(self, grad_outputs: Floats, gradients: Gradients | None = None) -> Floats:
        grad_units = grad_outputs @ self._up.T
        grad_units *= self._activations > 0
        if gradients is not None:
            gradients["down"] = np.asarray(self._inputs.T @ grad_units, np.float32)
            gradients["up"] = np.asarray(self._activations.T @ grad_outputs, np.float32)
        return grad_outputs + grad_units @ self._down.T


class Dropout:
    """Multiplies by masks. Both passes work in place."""

    def __init__(self, masks: Float32) -> None:
        self._masks = masks

    def forward(self, inputs: Floats) -> Floats:
        inputs *= self._masks
        return inputs

    def backward(self, grad_outputs: Floats, gradients: Gradients) -> Floats:
        grad_outputs *= self._masks
        return grad_outputs


class Products:
    """Each event's context times the negatives' vectors, less its product with the true item's."""

    def __init__(self, vectors: Float32, items: Int32, negatives: Int32) -> None:
        self._vectors = vectors
        self._items = items
        self._negatives = negatives

    def forward(self, contexts: Float32, added: Float32) -> Float32:
        self._contexts = contexts
        logits = contexts @ self._vectors[self._negatives].T
        _add_less_true(logits, added, contexts, self._vectors, self._items)
        return logits

    def backward(self, pushes: Pushes) -> tuple[Float32, Float32]:
        """The gradients of the contexts and of the vectors."""
        return _push(pushes, self._contexts, self._vectors)


@float_kernel
def _add_less_true(
    logits: Float32, added: Float32, contexts: Float32, vectors: Float32, items: Int32
) -> None:
    for event in range(len(items)):
        item = np.uint32(items[event])
        of_true = np.float32(0)
        for d in range(contexts.shape[1]):
            of_true += contexts[event, d] * vectors[item, d]
        for slot in range(logits.shape[1]):
            logits[event, slot] += added[event, slot] - of_true


@float_kernel
def _push(pushes: Pushes, contexts: Float32, vectors: Float32) -> tuple[Float32, Float32]:
    items, gradients = pushes
    width = contexts.shape[1]
    grad_contexts = np.zeros(contexts.shape, np.float32)
    grad_vectors = np.zeros(vectors.shape, np.float32)
    for event in range(len(items)):
        for column in range(items.shape[1]):
            item = np.uint32(items[event, column])
            weight = gradients[event, column]
            for d in range(width):
                grad_contexts[event, d] += weight * vectors[item, d]
            for d in range(width):
                grad_vectors[item, d] += weight * contexts[event, d]
    return grad_contexts, grad_vectors


@float_kernel
def embed(table: Float32, features: SparseMatrix, items: Int32) -> Float32:
    """The product `features[items] @ table`."""
    offsets, rows = features.rows
    vectors = np.zeros((len(items), table.shape[1]), np.float32)
    for position in range(len(items)):
        vector = vectors[position]
        item = items[position]
        for entry in range(offsets[item], offsets[item + 1]):
            row = table[rows[entry]]
            weight = features.weights[entry]
            for dimension in range(len(vector)):
                vector[dimension] += weight * row[dimension]
    return vectors
