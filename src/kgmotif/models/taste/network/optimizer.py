"""AdamW (Loshchilov and Hutter, 2019), without its correction of the first steps."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Int64, SparseMatrix
from kgmotif.compiled import bare_kernel
from kgmotif.models.taste.network import simd
from kgmotif.models.taste.network.config import TrainingConfig
from kgmotif.models.taste.network.layers import Parameters
from kgmotif.models.taste.network.simd import Lanes

# The rows that move lie far apart, so each is fetched this many rows before its turn.
_AHEAD = 6


class RowGradient(NamedTuple):
    """Some columns of the gradient of a parameter, as `rows @ of_sources`.

    It is left as that product, since a batch reaches few of a table's rows.
    """

    rows: SparseMatrix
    of_sources: Float32
    columns: slice

    @staticmethod
    def of_terms(terms: list[Float32]) -> "RowGradient":
        """The sum of these whole gradients."""
        n_rows, width = terms[0].shape
        identity = SparseMatrix.identity(n_rows)
        return RowGradient(
            identity, np.ascontiguousarray(sum(terms[1:], terms[0])), slice(0, width)
        )


class AdamW:
    """Updates named parameters in place. Of a table, it moves only the rows with a gradient."""

    def __init__(self, parameters: Parameters, config: TrainingConfig) -> None:
        self._config = config
        self._moments = {
            name: (values, simd.zeros(*values.shape), simd.zeros(*values.shape))
            for name, values in parameters.items()
        }

    def step(self, name: str, gradient: RowGradient, lr: float, weight_decay: float) -> None:
        """Move a parameter. Threads may move different ones, or different columns, at once."""
        config = self._config
        rates = (lr, weight_decay, config.momentum, config.squares_momentum, config.epsilon)
        rows, of_sources, columns = gradient
        lanes = simd.lanes_of(of_sources)
        moments = self._moments[name]
        offsets = rows.rows.offsets
        moved = np.flatnonzero(offsets[:-1] < offsets[1:])
        _step(
            *moments,
            moved,
            rows,
            of_sources,
            columns.start,
            columns.stop,
            lanes,
            *map(float, rates),
        )


@bare_kernel
def _step(
    values: Float32,
    means: Float32,
    squares: Float32,
    moved: Int64,
    rows: SparseMatrix,
    of_sources: Float32,
    first: int,
    end: int,
    lanes: Lanes,
    lr: float,
    weight_decay: float,
    momentum: float,
    squares_momentum: float,
    epsilon: float,
) -> None:
    """Work out the gradient of each row that has one, and move that row at once."""
    (offsets, sources), weights = rows
    for position in range(len(moved)):
        row = moved[position]
        ahead = moved[position + _AHEAD if position + _AHEAD < len(moved) else position]
        for column in range(first, end, lanes.size):
            simd.prefetch(values, ahead, column, lanes)
            simd.prefetch(means, ahead, column, lanes)
            simd.prefetch(squares, ahead, column, lanes)
            gradient = simd.zero(lanes)
            for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
                gradient += weights[entry] * simd.load(of_sources, sources[entry], column, lanes)
            mean = simd.load(means, row, column, lanes)
            mean += (1 - momentum) * (gradient - mean)
            square = simd.load(squares, row, column, lanes)
            square += (1 - squares_momentum) * (gradient * gradient - square)
            kept = (1 - lr * weight_decay) * simd.load(values, row, column, lanes)
            simd.store(values, row, column, kept - lr * mean / (simd.sqrt(square) + epsilon))
            simd.store(means, row, column, mean)
            simd.store(squares, row, column, square)
