"""AdamW (Loshchilov and Hutter, 2019), without its correction of the first steps."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32
from kgmotif.compiled import float_kernel
from kgmotif.models.taste.network.config import TrainingConfig
from kgmotif.models.taste.network.layers import Parameters, RowGradient


class _Moments(NamedTuple):
    """A parameter, with the running means of its gradients and of their squares."""

    values: Float32
    means: Float32
    squares: Float32


class _Rates(NamedTuple):
    lr: float
    weight_decay: float
    momentum: float
    squares_momentum: float
    epsilon: float


class AdamW:
    """Updates named parameters in place. Of a table, it moves only the rows with a gradient."""

    def __init__(self, parameters: Parameters, config: TrainingConfig) -> None:
        self._config = config
        self._moments = {
            name: _Moments(values, np.zeros_like(values), np.zeros_like(values))
            for name, values in parameters.items()
        }

    def step(
        self, name: str, gradient: Float32 | RowGradient, lr: float, weight_decay: float
    ) -> None:
        """Move one parameter. Threads may move different ones at once."""
        config = self._config
        rates = _Rates(lr, weight_decay, config.momentum, config.squares_momentum, config.epsilon)
        if isinstance(gradient, RowGradient):
            _step_rows(self._moments[name], gradient, rates)
        else:
            as_one_row = _Moments(*(array.reshape(1, -1) for array in self._moments[name]))
            _adamw_step(as_one_row, 0, np.ravel(gradient), rates)


@float_kernel
def _step_rows(moments: _Moments, gradient: RowGradient, rates: _Rates) -> None:
    """Work out the gradient of each row that the items reach, and move that row at once."""
    ((offsets, rows), weights), items, of_items = gradient
    n_entries = 0
    for item in items:
        n_entries += offsets[item + 1] - offsets[item]

    # Each row's entries are linked in a list, so that its gradient is summed in the cache.
    firsts = np.full(len(moments.values), -1, np.int32)
    nexts = np.empty(n_entries, np.int32)
    positions = np.empty(n_entries, np.int32)
    factors = np.empty(n_entries, np.float32)
    n_links = 0
    for position in range(len(items) - 1, -1, -1):
        for entry in range(offsets[items[position]], offsets[items[position] + 1]):
            nexts[n_links] = firsts[rows[entry]]
            positions[n_links] = position
            factors[n_links] = weights[entry]
            firsts[rows[entry]] = n_links
            n_links += 1

    total = np.empty(of_items.shape[1], np.float32)
    for row in range(len(firsts)):
        link = firsts[row]
        if link < 0:
            continue
        for dimension in range(len(total)):
            total[dimension] = 0
        while link >= 0:
            source = np.uint32(positions[link])
            factor = factors[link]
            for dimension in range(len(total)):
                total[dimension] += factor * of_items[source, dimension]
            link = nexts[link]
        _adamw_step(moments, row, total, rates)


@float_kernel
def _adamw_step(moments: _Moments, row: int, gradients: Float32, rates: _Rates) -> None:
    values = moments.values[row]
    means = moments.means[row]
    squares = moments.squares[row]
    kept = np.float32(1 - rates.lr * rates.weight_decay)
    lr = np.float32(rates.lr)
    mean_rate = np.float32(1 - rates.momentum)
    square_rate = np.float32(1 - rates.squares_momentum)
    epsilon = np.float32(rates.epsilon)
    for dimension in range(len(values)):
        gradient = gradients[dimension]
        mean = means[dimension] + mean_rate * (gradient - means[dimension])
        square = squares[dimension]
        square += square_rate * (gradient * gradient - square)
        move = mean / (np.sqrt(square) + epsilon)
        values[dimension] = kept * values[dimension] - lr * move
        means[dimension] = mean
        squares[dimension] = square
