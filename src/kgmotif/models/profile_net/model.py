"""The `profile-net` model."""

from collections.abc import Iterable
from functools import cache, cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Rows
from kgmotif.compiled import slices
from kgmotif.errors import InputError, require_at_least, unknown_name
from kgmotif.extras import require_extra
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.base import Model
from kgmotif.models.histories import Histories, History
from kgmotif.models.reasons import Reason, Terms
from kgmotif.models.storage import State
from kgmotif.profiles.profile import UserPattern
from kgmotif.profiles.threshold import ROUNDINGS, default_min_count

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from kgmotif.models.profile_net.network import Network

# The paper gives no number of epochs. By default, about this many samples are seen in all.
_SAMPLES, _MOST_EPOCHS = 45_000_000, 10


class ProfileNet(Model):
    """Two towers, over a user's chunked profile and an item's facts, joined by an MLP.

    A score is the probability that the user has the item. It is no sum, so its reasons only show
    which of the user's patterns the item matches, as the paper's do, and contribute nothing.

    Args:
        embedding: The towers' width. The paper tries 32, 64, 128 and 256.
        batch_size: The paper tries 256, 512 and 1024.
        learning_rate: The paper tries 0.0005, 0.001, 0.002 and 0.005.
        negatives: Sampled unseen items for each event.
        tower_layers: Hidden layers in each tower.
        joint_layers: Hidden layers after the towers join; each is half as wide as the last.
        epochs: By default, fewer for more events.
        rounding: A pattern must occur in ln n of a user's n items. "nearest" rounds that as the
            paper does, and "floor" rounds it down.
        device: "auto", or a PyTorch device such as "cpu" or "cuda".
    """

    name = "profile-net"
    has_profiles = True

    def __init__(
        self,
        *,
        embedding: int = 128,
        batch_size: int = 1024,
        learning_rate: float = 0.001,
        negatives: int = 4,
        tower_layers: int = 1,
        joint_layers: int = 2,
        epochs: int | None = None,
        rounding: str = "nearest",
        device: str = "auto",
        seed: int = 0,
    ) -> None:
        self.embedding = embedding
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.negatives = negatives
        self.tower_layers = tower_layers
        self.joint_layers = joint_layers
        self.epochs = epochs
        self.rounding = rounding
        self.device = device
        self.seed = seed

    def check_fittable(self) -> None:
        require_extra("neural", "Training profile-net")
        super().check_fittable()

    def check_settings(self) -> None:
        counts = ("embedding", "batch_size", "negatives", "tower_layers", "joint_layers")
        require_at_least(1, **{name: self.settings[name] for name in counts})
        require_at_least(1, epochs=1 if self.epochs is None else self.epochs)
        require_at_least(0, seed=self.seed)
        if not self.learning_rate > 0:
            raise InputError(f"learning_rate must be above 0, not {self.learning_rate}.")
        if self.rounding not in ROUNDINGS:
            raise unknown_name("rounding", self.rounding, ROUNDINGS)

    def _fit(self) -> State:
        from kgmotif.models.profile_net.network import batches, device_named, train

        network, vocabulary = self.untrained_network()
        rows, random = self.histories.items, np.random.default_rng(self.seed)
        n_samples = len(rows.values) * (1 + self.negatives)
        epochs = self.epochs or int(np.clip(round(_SAMPLES / n_samples), 1, _MOST_EPOCHS))
        stream = (batches(rows, self.negatives, self.batch_size, random) for _ in range(epochs))
        network.to(device_named(self.device))
        train(network, chain.from_iterable(stream), epochs * n_samples, self.learning_rate)
        stacks = {
            name: getattr(network, name).arrays() for name in ("user_tower", "item_tower", "joint")
        }
        return {"fact_keys": self.facts.keys, "vocabulary": vocabulary, **stacks}

    def untrained_network(self) -> tuple["Network", Int32]:
        """The network with its inputs, and the facts in any user's profile: the paper's T_G."""
        from kgmotif.models.profile_net.network import Network

        profiles = self._profile_vectors(self.histories)
        vocabulary = np.unique(profiles.indices).astype(np.int32)
        inputs = (profiles[:, vocabulary], self._item_vectors[:, vocabulary])
        layers = (self.tower_layers, self.joint_layers)
        return Network(*inputs, self.embedding, layers, self.seed), vocabulary

    def _chunks(self, items: Int32) -> Itemsets:
        return self.facts.chunks(items, default_min_count(len(items), self.rounding))

    def _vectors(self, facts: Rows) -> "csr_array":
        from scipy.sparse import csr_array

        ones = np.ones(len(facts.values), np.float32)
        return csr_array((ones, facts.values, facts.offsets), (facts.n_rows, len(self.facts)))

    @cached_property
    def _item_vectors(self) -> "csr_array":
        return self._vectors(self.facts.by_item)

    def _profile_vectors(self, histories: Histories) -> "csr_array":
        """Equation 5: for each fact in a user's chunks, the number of their items that have it."""
        rows = histories.items
        facts = [
            np.unique(self._chunks(rows.row(user)).facts.values) for user in range(rows.n_rows)
        ]
        counts = [
            np.bincount(self.facts.by_item.take(rows.row(user)).values)[own]
            for user, own in enumerate(facts)
        ]
        vectors = self._vectors(Rows.of(facts))
        vectors.data[:] = Rows.of(counts).values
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

    def scores(self, histories: Histories) -> Float64:
        of_users = self._joint_inputs(self._profile_vectors(histories), "user_tower", 0)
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

    def terms(self, history: History, items: Int32) -> Iterable[list[Terms]]:
        chunks = self._chunks(history.items)
        scores = self.scores(history.alone())[0]

        @cache
        def reason(lead: str, *facts: int) -> Reason:
            pattern = UserPattern.of(
                np.array(facts, np.int32),
                history.items,
                self.facts,
                self.data.items,
                history.is_liked,
            )
            return Reason("pattern", f"{lead}: {pattern.text}", 0.0, pattern.items, pattern)

        def split(item: int) -> list[Terms]:
            shared = chunks.facts.keep(np.isin(chunks.facts.values, self.facts.by_item.row(item)))
            is_whole = shared.lengths == chunks.facts.lengths
            # Chunks are large, so a new item often has only a part of one.
            lead = "Matches your profile" if is_whole.any() else "Matches a part of your profile"
            importance = shared.lengths * np.log1p(chunks.counts) * (is_whole | ~is_whole.any())
            whole = Reason("rest", "The network's output, which has no parts", float(scores[item]))
            matched = Terms(
                0 * importance, lambda row: reason(lead, *shared.row(row)), 3, importance
            )
            return [matched, Terms.only(whole)]

        return map(split, items.tolist())

    def weighed_patterns(self, history: History) -> tuple[Itemsets, None]:
        return self._chunks(history.items), None


def _through(values: Float64, layers: list[list[Float32]] | list[list[Float64]]) -> Float64:
    for weight, bias in layers:
        values = np.asarray(np.maximum(values, 0) @ weight + bias, np.float64)
    return values
