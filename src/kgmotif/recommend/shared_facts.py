"""The facts that similar items share, in words and as the fields of a table."""

from functools import lru_cache, partial
from itertools import pairwise

import numpy as np
from pydantic_core import to_json

from kgmotif.arrays import Int32
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.matrix import ItemFeatures
from kgmotif.features.merits import FeatureMerits
from kgmotif.recommend.steering.names import FactNames
from kgmotif.text import count_of

_FACTS_IN_TEXT = 3
# A fact that over a third of the catalogue has only pads the text.
_LEAST_RARITY_IN_TEXT = np.log(3)
_MOST_KEPT = 1 << 14


class SharedFacts:
    """Finds and words what items of one catalogue have in common.

    Attributes:
        as_json: Gives a fact's `name`, `text`, `subject`, `predicate` and `object`.
    """

    def __init__(self, catalogue: Catalogue, names: FactNames) -> None:
        self._features = catalogue.features
        self._rarities = catalogue.rarities
        self._merits = FeatureMerits.of(self._features, self._rarities)
        # Items share the same few facts again and again. A cached method would keep `self` alive.
        self.as_json = lru_cache(_MOST_KEPT)(partial(_as_json, names))
        self._implies = lru_cache(_MOST_KEPT)(partial(_implies, self._features))

    def between(self, item: int, others: Int32) -> list[list[int]]:
        """For each of the others, the facts that the item has too, rarest first."""
        own = self._features.by_item.row(item)
        rows = self._features.by_item.take(others)
        shared = rows.keep(own.searchsorted(rows.values) < own.searchsorted(rows.values, "right"))
        order = np.lexsort((-self._rarities[shared.values], shared.row_indices))
        facts = shared.values[order].tolist()
        return [facts[start:end] for start, end in pairwise(shared.offsets.tolist())]

    def text(self, shared: list[int]) -> str:
        """A sentence that names the most telling of some facts, which are the rarest first."""
        if not shared:
            return "No shared facts; the model finds the two alike"
        # One fact of each relation first: a director and a genre say more than three keywords.
        merits = self._merits
        relations = self._features.relations
        firsts: dict[int, int] = {}
        for fact in shared:
            if not merits.is_opaque[fact]:
                firsts.setdefault(relations[fact], fact)
        first, *others = list(firsts.values()) or shared[:1]
        worded = [first]
        for fact in others:
            if len(worded) == _FACTS_IN_TEXT or self._rarities[fact] < _LEAST_RARITY_IN_TEXT:
                break
            if not any(self._restates(earlier, fact) for earlier in worded):
                worded.append(fact)
        n_more = len(shared) - len(worded)
        more = f", and share {count_of(n_more, 'more fact')}" if n_more else ""
        return f"Both are {self._features.pattern(np.array(worded)).phrase}{more}"

    def _restates(self, earlier: int, fact: int) -> bool:
        names = self._merits.names
        return bool(names[earlier] == names[fact]) or self._implies(earlier, fact)


def _implies(features: ItemFeatures, one: int, other: int) -> bool:
    """Whether all items with one fact have the other, as those of a year have its decade."""
    n_with_both = len(features.matching(np.array([one, other], np.int32)))
    return n_with_both == len(features.by_feature.row(one))


def _as_json(names: FactNames, fact: int) -> bytes:
    features = names.features
    alone = np.array([fact])
    worded = {"name": names.name(alone), "text": features.pattern(alone).phrase}
    return to_json(worded | features.edges[fact])
