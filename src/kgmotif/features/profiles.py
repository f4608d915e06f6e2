"""Many users' patterns, kept as arrays until someone reads them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Float64, Ragged
from kgmotif.compiled import slices
from kgmotif.data.ids import Id, Ids, id_text
from kgmotif.features.profile import PatternParts, Profile, UserPattern
from kgmotif.mining.itemsets.database import Itemsets

_USERS_A_FRAME = 32


@dataclass(frozen=True, eq=False, repr=False)
class Profiles:
    """Many users' patterns. Index it by a user's id, or iterate, to get each `Profile`.

    Attributes:
        users: The users' ids.
        histories: Each user's items, oldest first.
        itemsets: Each user's patterns, as rows of numbers of `features`, with their counts.
        features: What those numbers stand for.
        items: The ids of the catalogue's items.
        is_liked: Parallel to `histories.values`, where a model tells liked items from others.
        weights: For each user, the weight of each pattern, where a model weighs them.
    """

    users: pl.Series
    histories: Ragged
    itemsets: list[Itemsets]
    features: PatternParts
    items: Ids
    is_liked: Bool | None = None
    weights: list[Float64] | None = None

    @property
    def n_patterns(self) -> int:
        """The number of patterns of all users together."""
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
        sets = self.itemsets[position]
        history = self.histories.row(position)
        start, end = self.histories.offsets[position : position + 2]
        is_liked = True if self.is_liked is None else self.is_liked[start:end]
        patterns = []
        for row in np.lexsort((-sets.facts.lengths, -sets.counts)).tolist():
            weight = None if self.weights is None else float(self.weights[position][row])
            features = sets.facts.row(row)
            pattern = UserPattern.of(features, history, self.features, self.items, is_liked, weight)
            patterns.append(pattern)
        patterns.sort(key=lambda pattern: -abs(pattern.weight or 0))
        return Profile(self.users[position], patterns)

    def frames(self) -> Iterator[pl.DataFrame]:
        """The table of `to_frame`, a few users at a time."""
        return map(self._frame, slices(len(self), _USERS_A_FRAME))

    def _frame(self, users: slice) -> pl.DataFrame:
        patterns = Ragged.stack([sets.facts for sets in self.itemsets[users]])
        counts = [sets.counts for sets in self.itemsets[users]]
        user_of_pattern = np.repeat(np.arange(len(counts)), [len(own) for own in counts])
        edges = pl.DataFrame(
            {"pattern": patterns.row_indices, "edges": self.features.edges.gather(patterns.values)}
        )
        by_pattern = edges.set_sorted("pattern").group_by("pattern", maintain_order=True)
        columns = {
            "user": self.users[users].gather(user_of_pattern),
            "count": np.concatenate(counts, dtype=np.int64),
            "edges": by_pattern.all()["edges"],
        }
        if self.weights is not None:
            columns["weight"] = np.concatenate(self.weights[users])
        return pl.DataFrame(columns)

    def to_frame(self) -> pl.DataFrame:
        """All users' patterns as one table.

        Returns:
            A row for each pattern: `user`, `count`, `edges` as subject, predicate and object
            terms, and `weight` if a model weighs them.
        """
        return pl.concat(self.frames())

    def __repr__(self) -> str:
        return f"<Profiles: {self.n_patterns:,} patterns of {len(self):,} users>"
