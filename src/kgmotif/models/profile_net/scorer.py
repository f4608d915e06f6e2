"""The scorer of `profile-net`."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Ragged
from kgmotif.compiled import slices
from kgmotif.errors import InputError, require_at_least, unknown_name
from kgmotif.extras import require_extra
from kgmotif.features.profile import UserPattern
from kgmotif.features.threshold import ROUNDINGS, default_min_count
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.contributions import Contributions, Statement, WordedContributions
from kgmotif.models.scorer import Scorer
from kgmotif.models.storage import State
from kgmotif.models.user_batch import UserBatch

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from kgmotif.models.profile_net.network import Network

# The paper gives no number of epochs. By default, about this many samples are seen in all.
_SAMPLES = 45_000_000
_MOST_EPOCHS = 10
_MOST_CHUNKS = 3


@dataclass(kw_only=True, eq=False, repr=False)
class ProfileNetSettings:
    """The keywords of `ProfileNet`, which documents them."""

    embedding: int = 128
    batch_size: int = 1024
    learning_rate: float = 0.001
    negatives: int = 4
    tower_layers: int = 1
    joint_layers: int = 2
    epochs: int | None = None
    rounding: str = "nearest"
    device: str = "auto"
    seed: int = 0


class ProfileNetScorer(Scorer[ProfileNetSettings]):
    """Two towers, over a user's chunked profile and an item's facts, joined by an MLP.

    It trains with PyTorch, and scores with NumPy.
    """

    name = "profile-net"
    settings_class = ProfileNetSettings
    has_log_scores = False
    has_profiles = True
    reads_words = False

    @classmethod
    def check_fittable(cls, settings: ProfileNetSettings) -> None:
        require_extra("neural", "Training profile-net")
        super().check_fittable(settings)

    @classmethod
    def check_settings(cls, settings: ProfileNetSettings) -> None:
        counts = ("embedding", "batch_size", "negatives", "tower_layers", "joint_layers")
        require_at_least(1, **{name: getattr(settings, name) for name in counts})
        require_at_least(1, epochs=1 if settings.epochs is None else settings.epochs)
        require_at_least(0, seed=settings.seed)
        if not settings.learning_rate > 0:
            raise InputError(f"learning_rate must be above 0, not {settings.learning_rate}.")
        if settings.rounding not in ROUNDINGS:
            raise unknown_name("rounding", settings.rounding, ROUNDINGS)

    def learn(self) -> State:
        from kgmotif.models.profile_net.network import batches, device_named, train

        network, vocabulary = self.untrained_network()
        rows = self.events.chosen().histories
        random = np.random.default_rng(self.settings.seed)
        n_samples = len(rows.values) * (1 + self.settings.negatives)
        epochs = self.settings.epochs or int(np.clip(round(_SAMPLES / n_samples), 1, _MOST_EPOCHS))
        stream = (
            batches(rows, self.settings.negatives, self.settings.batch_size, random)
            for _ in range(epochs)
        )
        network.to(device_named(self.settings.device))
        train(network, chain.from_iterable(stream), epochs * n_samples, self.settings.learning_rate)
        stacks = {
            name: getattr(network, name).arrays() for name in ("user_tower", "item_tower", "joint")
        }
        return {"fact_keys": self.features.keys, "vocabulary": vocabulary, **stacks}

    def untrained_network(self) -> tuple["Network", Int32]:
        """The network with its inputs, and the facts in any user's profile: the paper's T_G."""
        from kgmotif.models.profile_net.network import Network

        profiles = self._profile_vectors(self.events.chosen().histories)
        vocabulary = np.unique(profiles.indices).astype(np.int32)
        inputs = (profiles[:, vocabulary], self._item_vectors[:, vocabulary])
        layers = (self.settings.tower_layers, self.settings.joint_layers)
        return Network(*inputs, self.settings.embedding, layers, self.settings.seed), vocabulary

    def _chunks(self, items: Int32) -> Itemsets:
        return self.features.chunks(items, default_min_count(len(items), self.settings.rounding))

    def _vectors(self, facts: Ragged) -> "csr_array":
        return facts.to_scipy(np.ones(len(facts.values), np.float32), len(self.features))

    @cached_property
    def _item_vectors(self) -> "csr_array":
        return self._vectors(self.features.by_item)

    def _profile_vectors(self, rows: Ragged) -> "csr_array":
        """Equation 5: for each fact in a user's chunks, the number of their items that have it."""
        facts = [
            np.unique(self._chunks(rows.row(user)).facts.values) for user in range(rows.n_rows)
        ]
        counts = [
            np.bincount(self.features.by_item.take(rows.row(user)).values)[own]
            for user, own in enumerate(facts)
        ]
        vectors = self._vectors(Ragged.of(facts))
        vectors.data[:] = Ragged.of(counts).values
        return vectors

    def _joint_inputs(self, vectors: "csr_array", tower: str, half: int) -> Float64:
        """A tower's output, times its half of the first joint layer."""
        (weight, bias), *later = self.parameters[tower]
        first = vectors[:, self.parameters["vocabulary"]].astype(np.float64) @ weight + bias
        embedded = np.maximum(_through(first, later), 0)
        return np.asarray(embedded @ np.split(self.parameters["joint"][0][0], 2)[half])

    @cached_property
    def _of_items(self) -> Float64:
        bias = self.parameters["joint"][0][1]
        return np.asarray(self._joint_inputs(self._item_vectors, "item_tower", 1) + bias)

    def scores(self, users: UserBatch) -> Float64:
        of_users = self._joint_inputs(
            self._profile_vectors(users.events.chosen().histories), "user_tower", 0
        )
        logits = np.empty((len(of_users), len(self.data.items)))
        # A few hundred items at a time, so that the hidden layers stay in the processor's cache.
        for part in slices(len(self.data.items), 256):
            for row, of_user in enumerate(of_users):
                outputs = _through(self._of_items[part] + of_user, self._joint_layers)
                logits[row, part] = outputs[:, 0]
        return np.exp(-np.logaddexp(0, -logits))

    @cached_property
    def _joint_layers(self) -> list[list[Float64]]:
        return [[part.astype(np.float64) for part in pair] for pair in self.parameters["joint"][1:]]

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        """The network's output has no parts, so the matched chunks contribute nothing."""
        chosen = user.events.chosen()
        past = chosen.histories.values
        chunks = self._chunks(past)
        shared = [
            chunks.facts.keep(np.isin(chunks.facts.values, self.features.by_item.row(item)))
            for item in items
        ]
        sizes = np.reshape([rows.lengths for rows in shared], (len(items), len(chunks.counts)))
        is_whole = sizes == chunks.facts.lengths
        # Chunks are large, so a new item often has only a part of one.
        has_whole = is_whole.any(axis=1, keepdims=True)
        importance = sizes * np.log1p(chunks.counts) * (is_whole | ~has_whole)

        @cache
        def pattern_of(*features: int) -> UserPattern:
            facts = np.array(features, np.int32)
            return UserPattern.of(facts, past, self.features, self.data.items, chosen.is_liked)

        def describe_chunk(row: int, key: int) -> Statement:
            pattern = pattern_of(*shared[row].row(key))
            lead = "Matches your profile" if has_whole[row] else "Matches a part of your profile"
            return Statement("pattern", f"{lead}: {pattern.text}", pattern.items, pattern)

        output = Statement("rest", "The network's output, which has no parts")
        return [
            WordedContributions(
                np.zeros_like(importance), describe_chunk, _MOST_CHUNKS, importance
            ),
            WordedContributions(self.scores(user)[0, items, None], lambda row, key: output),
        ]

    def patterns(self, user: UserBatch) -> tuple[Itemsets, None]:
        return self._chunks(user.events.chosen().histories.values), None


def _through(values: Float64, layers: list[list[Float32]] | list[list[Float64]]) -> Float64:
    for weight, bias in layers:
        values = np.asarray(np.maximum(values, 0) @ weight + bias, np.float64)
    return values
