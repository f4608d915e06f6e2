"""How long and how hard to train, from the size and the density of the data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kgmotif.arrays import Float64


@dataclass(frozen=True)
class TrainingConfig:
    """The constants of training the item embeddings and the weights of features.

    Attributes:
        epochs: Passes over the events.
        batch: Events a step.
        negatives: Sampled items that a batch's events are compared with.
        learning_rate: Its peak. It rises from 0 and falls back to 0, both linearly.
        dropout: The share of a vector's dimensions that are set to 0 in training.
        weight_decay: AdamW's.
        blend_width: The number of units of the residual MLP; 0 for none.
        warm_up: The share of training in which the learning rate rises.
        final_share: The share of epochs that see the held-out events too, so that none is lost.
        mlp_lr_factor: The learning rate of the MLP, over that of the embeddings.
        window: Longer histories are cut into windows of this many events.
        draws: The negatives that each event pushes against.
        popularity_power: Negatives are drawn by this power of their count.
        prior_power: An item's odds before any history are this power of its count.
        graph_loss_weight: That of a second loss, on the prior and the match alone. It makes the
            features explain what they can, and leaves the vectors the remainder.
        match_share: The share of each shard's events that the features' weights learn from.
        match_draws: The negatives that each of those pushes them against, in each loss.
        match_lr_factor: The learning rate of the features' weights, over that of the embeddings.
        initial_spread: The standard deviation of the embeddings at the start.
        dropout_masks: The number of masks that are drawn once, and then chosen among.
        momentum: AdamW's first beta.
        squares_momentum: AdamW's second beta.
        epsilon: AdamW's. Gradients are sums over a batch, so it is larger than is usual.
    """

    epochs: int = 20
    batch: int = 256
    negatives: int = 256
    learning_rate: float = 0.008
    dropout: float = 0.5
    weight_decay: float = 0.3
    blend_width: int = 0
    warm_up: float = 0.1
    final_share: float = 0.15
    mlp_lr_factor: float = 0.6
    window: int = 200
    draws: int = 16
    popularity_power: float = 0.7
    prior_power: float = 0.8
    graph_loss_weight: float = 0.3
    match_share: float = 1.0
    match_draws: int = 4
    match_lr_factor: float = 2.0
    initial_spread: float = 0.05
    dropout_masks: int = 1024
    momentum: float = 0.9
    squares_momentum: float = 0.99
    epsilon: float = 1e-3

    def with_given(self, settings: dict[str, Any]) -> "TrainingConfig":
        """The config with those of a user's settings that are its own, and are not None."""
        given = {name: settings.get(name) for name in vars(self)}
        return replace(self, **{name: value for name, value in given.items() if value is not None})

    def chances(self, item_counts: Float64) -> Float64:
        """Each item's chance of being drawn as a negative."""
        odds = item_counts**self.popularity_power
        return np.asarray(odds / odds.sum())

    @classmethod
    def suited_to(cls, item_counts: Float64, sequence_length: float) -> "TrainingConfig":
        """Fewer passes over more events, and a plainer model where events are scarce.

        Args:
            sequence_length: The mean length of the histories, or infinity if they have no sequence.
                Sequences are soon learned by heart, since they are the same in every epoch.
        """
        n_events = int(item_counts.sum())
        log_density = np.log(n_events / np.count_nonzero(item_counts))
        # Each of these runs from 1 to 0 as the data grows.
        by_density = np.interp(log_density, np.log([10, 250]), [1, 0])
        by_size = np.interp(np.log10(n_events), [5, 6], [1, 0])
        smallness = float(np.interp(np.log10(n_events), [4, 5], [1, 0]))
        scarcity = float(max(by_density, by_size))
        spared = np.interp(sequence_length, [8, 40], [10, 8]) if np.isfinite(sequence_length) else 0
        return cls(
            epochs=int(np.clip(10_500 / np.sqrt(n_events), 4, 20 - spared * (1 - smallness))),
            batch=int(np.clip(n_events // 50, 256, 4096)),
            negatives=512 if scarcity < 0.5 else 256,
            learning_rate=0.014 - 0.006 * scarcity,
            dropout=0.1 + 0.4 * scarcity + 0.1 * smallness,
            weight_decay=0.1 + 0.2 * scarcity + 0.5 * smallness,
            match_share=0.2 if scarcity < 0.5 else 1.0,
            blend_width=128 if scarcity < 0.5 else 0,
        )
