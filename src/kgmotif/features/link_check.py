"""Whether the items' facts have anything to do with who chose them.

Links that name the wrong things still give every item facts, so coverage cannot reveal them. But
with the right facts, items that the same people chose are more alike than they are after the facts
have been shuffled among them. The test samples items and their users, so its cost has a bound
beyond a few passes over the events and the facts.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kgmotif.arrays import Bool, Indices, Int32, Ragged
from kgmotif.data.dataset import Dataset
from kgmotif.features.matrix import ItemFeatures
from kgmotif.features.similarity import FeatureSimilarity

_ITEMS = 500
_USERS_PER_ITEM = 100
_NEIGHBOURS = 10
_SHUFFLES = 30
_EVENTS_VISITED = 30_000_000
_LEAST_COMMON_USERS = 3
_LEAST_ITEMS = 50
_STANDARD_ERRORS = 3
# Wrong links reach 1.05 or so, as ids that are close often belong to things that are alike.
_HELPFUL_RATIO = 1.2
# An alarm needs data enough to rule this out.
_CLEAR_RATIO = 1.4


@dataclass(frozen=True)
class LinkCheck:
    """The outcome of `check_links`.

    Likeness is the mean cosine of the facts of two items, with rare facts weighted up.

    Attributes:
        items: How many items were compared with their ten most co-consumed.
        ratio: `likeness` over `shuffled_likeness`.
    """

    verdict: Literal["helps", "no help", "cannot tell"]
    items: int
    likeness: float | None = None
    shuffled_likeness: float | None = None
    ratio: float | None = None

    def __str__(self) -> str:
        if self.verdict == "cannot tell":
            return "Too few events or shared facts to tell whether the facts fit the events."
        found = (
            f"Items that the same users chose are {self.ratio:.2f} times as alike in their facts "
            "as with the facts shuffled"
        )
        if self.verdict == "helps":
            return f"The facts fit the events. {found}."
        return (
            f"The facts do not help. {found}. Check that the ids of the events name the same "
            "items in the catalogue, the graph and any link table."
        )


def check_links(data: Dataset, *, seed: int = 0) -> LinkCheck:
    """Compare the likeness of co-consumed items with what shuffled facts give."""
    random = np.random.default_rng(seed)
    features = ItemFeatures.of(data)
    is_shared = np.bincount(features.by_item.values) > 1
    by_item = features.by_item.keep(is_shared[features.by_item.values])
    chosen = data.interactions.chosen().histories
    anchors, neighbours = _co_consumed(chosen, by_item.lengths > 0, random)
    n_items = len(np.unique(anchors))
    if n_items < _LEAST_ITEMS:
        return LinkCheck("cannot tell", n_items)
    involved, pairs = np.unique(np.stack([anchors, neighbours]), return_inverse=True)
    similarity = _cosine(ItemFeatures(features.columns, by_item.take(involved.astype(np.int32))))

    def likeness(rows: Int32) -> float:
        """Where each involved item has the facts of its place in `rows`."""
        return float(similarity.of_pairs(rows[pairs[0]], rows[pairs[1]]).mean())

    own_rows = np.arange(len(involved), dtype=np.int32)
    found = likeness(own_rows)
    shuffled = [likeness(random.permutation(own_rows)) for _ in range(_SHUFFLES)]
    return _judged(n_items, found, shuffled)


def _cosine(features: ItemFeatures) -> FeatureSimilarity:
    """A feature weighs its inverse document frequency: nothing if all these items have it."""
    sizes = np.bincount(features.by_item.values)
    weights = np.log(features.by_item.n_rows / sizes.clip(1))
    return FeatureSimilarity(features.weighted(weights, unit_length=True))


def _judged(n_items: int, found: float, shuffled: list[float]) -> LinkCheck:
    usual = float(np.mean(shuffled))
    margin = _STANDARD_ERRORS * np.std(shuffled, ddof=1)
    if usual == 0:
        return LinkCheck("helps" if found > 0 else "cannot tell", n_items, found, usual)
    if found >= max(_HELPFUL_RATIO * usual, usual + margin):
        return LinkCheck("helps", n_items, found, usual, found / usual)
    is_clear = found + margin < _CLEAR_RATIO * usual
    return LinkCheck("no help" if is_clear else "cannot tell", n_items, found, usual, found / usual)


def _co_consumed(
    histories: Ragged, is_linked: Bool, random: np.random.Generator
) -> tuple[Indices, Indices]:
    """Pairs of a sampled item and one of the items whose users are most like its own."""
    histories = histories.keep(is_linked[histories.values])
    counts = np.bincount(histories.values, minlength=len(is_linked))
    eligible = np.flatnonzero(counts >= _LEAST_COMMON_USERS)
    # Better known items have surer neighbours, and matter more.
    urgency = random.exponential(size=len(eligible)) / counts[eligible]
    sampled = eligible[np.argsort(urgency)[:_ITEMS]]
    is_sampled = np.isin(histories.values, sampled)
    users_of = histories.keep(is_sampled).transpose(len(is_linked))
    anchors = [sampled[:0]]
    neighbours = [sampled[:0]]
    n_visited = 0
    for item in sampled:
        users = users_of.row(item)
        users = random.choice(users, min(len(users), _USERS_PER_ITEM), replace=False)
        chosen = histories.take(users).values
        others, common = np.unique(chosen[chosen != item], return_counts=True)
        is_sure = common >= _LEAST_COMMON_USERS
        others = others[is_sure]
        closeness = common[is_sure] / np.sqrt(counts[others])
        best = others[np.argsort(-closeness, stable=True)[:_NEIGHBOURS]]
        anchors.append(np.full(len(best), item))
        neighbours.append(best)
        n_visited += len(chosen)
        if n_visited > _EVENTS_VISITED:
            break
    return np.concatenate(anchors), np.concatenate(neighbours)
