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


class DropoutWithBias:
    """Multiplies by masks, and sets the first dimension to the constant that meets an item's bias.

    The masks must be 0 in that dimension. Both passes work in place.
    """

    def __init__(self, masks: Float32, bias_scale: float) -> None:
        self._masks = masks
        self._bias_scale = bias_scale

    def forward(self, inputs: Floats) -> Floats:
        inputs *= self._masks
        inputs[:, 0] = self._bias_scale
        return inputs

    def backward(self, grad_outputs: Floats, gradients: Gradients) -> Floats:
        grad_outputs *= self._masks
        return grad_outputs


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
