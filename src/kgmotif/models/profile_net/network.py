"""The network in PyTorch, and its training (2023 paper, section 2.3.1).

Inputs stay sparse, and each tower runs once for each distinct user or item of a batch. So does its
half of the first joint layer, since that layer's product with a concatenation is a sum of two.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from kgmotif import progress
from kgmotif.arrays import Float32, Int32, Ragged
from kgmotif.compiled import contains, kernel
from kgmotif.errors import InputError


class Batch(NamedTuple):
    """Samples of a user and an item, with the label 1 for an event and 0 for a negative."""

    users: Int32
    items: Int32
    labels: Float32


class _SparseProduct(torch.autograd.Function):
    """Sparse rows times a weight. On a CPU, SciPy does this several times faster than PyTorch."""

    @staticmethod
    def forward(context: Any, weight: Tensor, rows: csr_array) -> Tensor:
        context.rows = rows
        return torch.from_numpy(rows @ weight.detach().numpy())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(context.rows.T @ gradient.numpy()), None


def _product(rows: csr_array, weight: Tensor) -> Tensor:
    if weight.device.type == "cpu":
        return _SparseProduct.apply(weight, rows)  # type: ignore[no-any-return,no-untyped-call]
    return bag_product(rows, weight)


def bag_product(rows: csr_array, weight: Tensor) -> Tensor:
    """Sparse rows times a weight, on any device."""
    parts = (
        torch.from_numpy(part).to(weight.device) for part in (rows.indices, rows.indptr, rows.data)
    )
    facts, offsets, values = parts
    return nn.functional.embedding_bag(
        facts, weight, offsets, mode="sum", per_sample_weights=values, include_last_offset=True
    )


class Stack(nn.Module):
    """Dense layers with ReLU between them. A weight has a row for each input."""

    def __init__(self, widths: list[int], generator: torch.Generator) -> None:
        super().__init__()
        self.weights = nn.ParameterList(
            nn.init.xavier_uniform_(torch.empty(shape), generator=generator)
            for shape in pairwise(widths)
        )
        self.biases = nn.ParameterList(torch.zeros(width) for width in widths[1:])

    def forward(self, first_product: Tensor) -> Tensor:
        """The output, from the inputs times the first weight, which the caller multiplies best."""
        values = first_product + self.biases[0]
        for layer in range(1, len(self.weights)):
            values = torch.addmm(self.biases[layer], values.relu(), self.weights[layer])
        return values  # type: ignore[no-any-return]

    def arrays(self) -> list[list[Float32]]:
        """Each layer's weight and bias, for NumPy."""
        pairs = zip(self.weights, self.biases, strict=True)
        return [[part.detach().cpu().numpy() for part in pair] for pair in pairs]


class Network(nn.Module):
    """A tower for users' profiles and one for items' facts, joined by an MLP that gives a logit."""

    def __init__(
        self,
        profiles: csr_array,
        items: csr_array,
        embedding: int,
        layers: tuple[int, int],
        seed: int,
    ) -> None:
        """`layers` is the number of hidden layers in each tower, and after they join."""
        super().__init__()
        self.profiles = profiles
        self.items = items
        generator = torch.Generator().manual_seed(seed)
        tower = [profiles.shape[1], *[embedding] * layers[0]]
        joint = [max(embedding >> layer, 1) for layer in range(layers[1])]
        self.user_tower = Stack(tower, generator)
        self.item_tower = Stack(tower, generator)
        self.joint = Stack([2 * embedding, *joint, 1], generator)

    def forward(self, users: Int32, items: Int32) -> Tensor:
        user_half, item_half = self.joint.weights[0].chunk(2)
        of_users = self._side(self.user_tower, self.profiles, users, user_half)
        of_items = self._side(self.item_tower, self.items, items, item_half)
        return self.joint(of_users + of_items)[:, 0]  # type: ignore[no-any-return]

    @staticmethod
    def _side(tower: Stack, inputs: csr_array, indices: Int32, half: Tensor) -> Tensor:
        distinct, places = np.unique(indices, return_inverse=True)
        embedded = tower(_product(inputs[distinct], tower.weights[0])).relu()
        return (embedded @ half).index_select(0, torch.from_numpy(places).to(half.device))  # type: ignore[no-any-return]


def batches(
    histories: Ragged, negatives: int, size: int, random: np.random.Generator
) -> Iterator[Batch]:
    """One epoch: each event in random order, followed by items that its user never had.

    As in the paper, negatives are items that have some event.
    """
    histories = Ragged(
        histories.offsets, histories.values[np.lexsort((histories.values, histories.row_indices))]
    )
    pool = np.unique(histories.values)
    owners = histories.row_indices
    events = random.permutation(np.flatnonzero(histories.lengths[owners] < len(pool)))
    step = max(size // (1 + negatives), 1)
    labels = np.tile(np.eye(1, 1 + negatives, dtype=np.float32)[0], step)
    for start in range(0, len(events), step):
        chosen = events[start : start + step]
        items = _with_negatives(
            histories, owners[chosen], histories.values[chosen], pool, negatives, random
        )
        yield Batch(np.repeat(owners[chosen], 1 + negatives), items, labels[: len(items)])


@kernel
def _with_negatives(
    histories: Ragged,
    users: Int32,
    items: Int32,
    pool: Int32,
    negatives: int,
    random: np.random.Generator,
) -> Int32:
    samples = np.empty((len(users), 1 + negatives), np.int32)
    for row in range(len(users)):
        own = histories.values[histories.offsets[users[row]] : histories.offsets[users[row] + 1]]
        samples[row, 0] = items[row]
        filled = 1
        while filled <= negatives:
            samples[row, filled] = pool[int(random.random() * len(pool))]
            filled += not contains(own, samples[row, filled])
    return samples.reshape(-1)


def train(
    network: nn.Module, stream: Iterator[Batch], n_samples: int, learning_rate: float
) -> None:
    """Train the network in place, with Adam on the binary cross-entropy."""
    optimiser = torch.optim.Adam(network.parameters(), learning_rate, fused=True)
    # The products are too small to gain from threads, which slow down badly on a busy machine.
    with progress.task("Training", n_samples) as advance, threadpool_limits(1):
        for users, items, labels in stream:
            logits = network(users, items)
            targets = torch.from_numpy(labels).to(logits.device)
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(logits, targets).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            advance(len(labels))


def device_named(name: str) -> torch.device:
    """The device of a name. "auto" is a CUDA GPU if there is one, and otherwise the CPU."""
    best = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(best if name == "auto" else name)
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"Cannot use the device {name!r}: {str(error).splitlines()[0]}") from None
    return device
