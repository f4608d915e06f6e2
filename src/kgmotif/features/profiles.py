"""Many users' patterns, kept as arrays until someone reads them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Float64, Ragged
from kgmotif.compiled import slices
from kgmotif.data.ids import Id, Ids, id_text
from kgmotif.features.matrix import PatternParts
from kgmotif.features.profile import Profile, UserPattern
from kgmotif.mining.itemsets.database import Itemsets

_USERS_A_FRAME = 32


@dataclass(frozen=True, eq=False, repr=False)
class Profiles:
    """Index it by user id, or iterate, to get each `Profile`.

    Attributes:
        is_liked: Parallel to `histories.values`, where a model tells liked items from others.
        weights: For each user, the weight of each pattern, where a model weighs them.
    """

    users: pl.Series
    histories: Ragged
    itemsets: list[Itemsets]
    facts: PatternParts
    items: Ids
    is_liked: Bool | None = None
    weights: list[Float64] | None = None

    @property
    def n_patterns(self) -> int:
        """Of all users together."""
        return sum(len(sets.counts) for sets in self.itemsets)

    def __len__(self) -> int:
        return len(self.users)

    def __iter__(self) -> Iterator[Profile]:
        return map(self._profile, range(len(self)))

    def __getitem__(self, user: Id) -> Profile:
        position = self.users.index_of(id_text(user))
        if position is None:
            raise Ids(self.users).unknown("user", user)
        return self._profile(position)

    def _profile(self, position: int) -> Profile:
        sets, history = self.itemsets[position], self.histories.row(position)
        events = slice(*self.histories.offsets[position : position + 2])
        is_liked = True if self.is_liked is None else self.is_liked[events]
        weights = (
            [None] * len(sets.counts) if self.weights is None else self.weights[position].tolist()
        )
        order = np.lexsort((-sets.facts.lengths, -sets.counts))
        patterns = [
            UserPattern.of(
                sets.facts.row(row), history, self.facts, self.items, is_liked, weights[row]
            )
            for row in order.tolist()
        ]
        return Profile(self.users[position], sorted(patterns, key=lambda p: -abs(p.weight or 0)))

    def frames(self) -> Iterator[pl.DataFrame]:
        """The table of `to_frame`, a few users at a time."""
        for part in slices(len(self), _USERS_A_FRAME):
            rows = Ragged.stack([sets.facts for sets in self.itemsets[part]])
            counts = [sets.counts for sets in self.itemsets[part]]
            owners = np.repeat(np.arange(len(counts)), [len(each) for each in counts])
            edges = pl.DataFrame(
                {"pattern": rows.row_indices, "edges": self.facts.edges.gather(rows.values)}
            )
            by_pattern = edges.set_sorted("pattern").group_by("pattern", maintain_order=True)
            columns = {
                "user": self.users[part].gather(owners),
                "count": np.concatenate(counts, dtype=np.int64),
                "edges": by_pattern.all()["edges"],
            }
            weights = {} if self.weights is None else {"weight": np.concatenate(self.weights[part])}
            yield pl.DataFrame(columns | weights)

    def to_frame(self) -> pl.DataFrame:
        """A row a pattern: `user`, `count`, and `edges` as subject, predicate and object terms."""
        return pl.concat(self.frames())

    def __repr__(self) -> str:
        return f"<Profiles: {self.n_patterns:,} patterns of {len(self):,} users>"
