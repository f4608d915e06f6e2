"""What is fixed before training: the network's constants, and the rows of its three tables."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float32, Float64, Int32, Ragged, SparseMatrix
from kgmotif.features.matrix import ItemFeatures
from kgmotif.models.storage import State
from kgmotif.models.taste.network.config import TrainingConfig


@dataclass(frozen=True)
class NetworkConfig:
    """The constants of the network that `ItemEmbeddings` and `FeatureMatch` come from.

    Attributes:
        training: How long and how hard to train.
        width: The length of the vectors.
        decays: A history's vectors are pooled at each of these rates of forgetting.
        least_items: A feature of fewer items gets no vector, since that would act as an item's id.
        has_match: Whether features get weights of their own.
        match_decays: Up to three rates at which a history's features are pooled. The last is 1.
        scale_power: An item's features are divided by this power of their number.
        initial_match: The weight at the start of a feature of middling rarity, as the match of
            two usual items that share only it.
        initial_rarity_slope: What its log gains at the start from there to the rarest.
        own_offset_scale: How freely a feature's weight departs from that of its relation.
    """

    training: TrainingConfig = field(default_factory=TrainingConfig)
    width: int = 128
    decays: tuple[float, ...] = (0.5, 0.85, 0.97, 0.998)
    least_items: int = 10
    has_match: bool = True
    match_decays: tuple[float, ...] = (0.4, 0.85, 1.0)
    scale_power: float = 0.5
    initial_match: float = 0.25
    initial_rarity_slope: float = 1.5
    own_offset_scale: float = 0.5


class MatchLayout(NamedTuple):
    """How the weights of features follow from the table `match`.

    The log of a weight is a quadratic in the feature's rarity that all features share, plus one
    for its relation, plus its own offset. So a rare feature starts from what its kind is worth.

    Attributes:
        by_item: Each item's features that have a weight.
        scales: What each item's features are multiplied by.
        rows: Each feature's rows of the table, with their factors.
        initial_logs: The log of each feature's weight where the table is 0.
        is_used: Whether a feature has a weight at all.
    """

    by_item: Ragged
    scales: Float32
    rows: SparseMatrix
    initial_logs: Float32
    is_used: Bool

    @staticmethod
    def of(features: ItemFeatures, config: NetworkConfig) -> "MatchLayout":
        """The layout for the features that two items or more have."""
        sizes = features.by_feature.lengths
        is_used = (sizes > 1) & config.has_match
        by_item = features.by_item.keep(is_used[features.by_item.values])
        scales = item_scales(by_item, config.scale_power)
        # From -1 for a feature of every item to 1 for that of a single one.
        rarities = 1 - 2 * np.log(sizes.clip(1)) / np.log(by_item.n_rows + 1)
        usual_scale = np.median(scales[by_item.lengths > 0]) if is_used.any() else 1.0
        initial_logs = np.log(config.initial_match / usual_scale**2)
        initial_logs += config.initial_rarity_slope * rarities

        powers = rarities[:, None] ** np.arange(3)
        _, relations = np.unique(features.relations, return_inverse=True)
        shared_rows = np.broadcast_to(np.arange(3), powers.shape)
        relation_rows = 3 * (1 + relations[:, None]) + shared_rows
        own_rows = relation_rows.max(initial=2) + 1 + np.arange(len(sizes))
        table_rows = np.column_stack([shared_rows, relation_rows, own_rows]).astype(np.int32)
        own_factors = np.full(len(sizes), config.own_offset_scale)
        factors = np.column_stack([powers, powers, own_factors]).astype(np.float32)
        offsets = np.arange(len(sizes) + 1) * table_rows.shape[1]
        rows = SparseMatrix(Ragged(offsets, table_rows.ravel()), factors.ravel())
        return MatchLayout(by_item, scales, rows, initial_logs.astype(np.float32), is_used)


@dataclass(frozen=True, eq=False)
class Architecture:
    """All that the network is built from.

    Attributes:
        features: Each item's rows of the two embedding tables, with their weights.
        match: The same for the weights of features.
        width: The length of a vector.
        decays: The rates of forgetting at which a history's vectors are pooled.
        match_decays: Those at which its features are.
        shrinkage: Added to a history's total weight in pooling.
    """

    features: SparseMatrix
    match: MatchLayout
    width: int
    decays: Float64
    match_decays: Float64
    shrinkage: float

    @cached_property
    def n_vector_rows(self) -> int:
        """The length of the two embedding tables."""
        return int(self.features.rows.values.max()) + 1

    @cached_property
    def n_match_rows(self) -> int:
        """The length of the table `match`."""
        return int(self.match.rows.rows.values.max(initial=0)) + 1


def item_scales(by_item: Ragged, power: float) -> Float32:
    """What each item's features are multiplied by, so that a long list of them says no more."""
    return np.asarray(by_item.lengths.clip(1) ** -float(power), np.float32)


def embedding_layout(features: ItemFeatures, item_counts: Float64, least_items: int) -> State:
    """The items (`own`) and the features (`shared`) that get vectors, and the features' weights."""
    sizes = features.by_feature.lengths
    shared = np.flatnonzero(sizes >= least_items)
    return {
        "own": np.flatnonzero(item_counts),
        "shared": shared,
        "rarities": np.log1p(len(item_counts) / sizes[shared]),
    }


def embedding_rows(
    features: ItemFeatures, own: Int32, shared: Int32, rarities: Float64
) -> SparseMatrix:
    """Each item's rows of a table: its own, and then those of its features, at unit length."""
    rows, weights = features.weighted(rarities, columns=shared, unit_length=True)
    items = np.concatenate([own, rows.row_indices])
    table_rows = np.concatenate([np.arange(len(own)), len(own) + rows.values])
    with_own = np.concatenate([np.ones(len(own), np.float32), weights])
    return SparseMatrix.group(items, table_rows, with_own, rows.n_rows)
