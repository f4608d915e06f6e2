"""One user's patterns, as they are shown."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Int32
from kgmotif.compiled import contains, kernel
from kgmotif.data.ids import Ids
from kgmotif.features.matrix import PatternParts
from kgmotif.patterns.pattern import Pattern
from kgmotif.text import count_of, printable


@dataclass(frozen=True, kw_only=True)
class UserPattern(Pattern):
    """A pattern whose units are one user's items.

    Attributes:
        items: The ids of the user's items that match it, newest first. A model leaves out those
            rated poorly, which `count` includes.
        n_items: How many items the user has.
        catalogue_share: The share of the catalogue that matches it.
        general: The same shape, apart from any user.
        weight: What it adds to the score of a matching item, if a model weighs it.
    """

    items: tuple[str, ...]
    n_items: int
    catalogue_share: float
    general: Pattern = field(compare=False, repr=False)
    weight: float | None = None

    @classmethod
    def of(
        cls,
        facts: Int32,
        history: Int32,
        known: PatternParts,
        ids: Ids,
        is_liked: Bool | bool = True,
        weight: float | None = None,
    ) -> "UserPattern":
        """The pattern of some of the `known` facts in one history. `ids` are the catalogue's."""
        matching = known.matching(facts)
        is_match = _are_among(history, matching)
        count, general = int(np.count_nonzero(is_match)), known.pattern(facts)
        return cls(
            shape=general.shape,
            count=count,
            support=count / len(history),
            graph=general.graph,
            unit_definition=general.unit_definition,
            general=general,
            items=ids.each(history[is_match & is_liked][::-1]),
            n_items=len(history),
            catalogue_share=len(matching) / len(ids),
            weight=weight,
        )

    @property
    def units(self) -> list[str]:
        return list(self.items)

    @cached_property
    def text(self) -> str:
        """Such as "Crime films: 6 of your 18"."""
        text = f"{self.general.text}: {self.count:,} of your {self.n_items:,}"
        n_poor = self.count - len(self.items)
        return f"{text} ({n_poor:,} rated poorly)" if n_poor else text

    @cached_property
    def sparql(self) -> str:
        """A query for all matching items, not only the user's: the graph holds no events."""
        return self.general.sparql

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"catalogue_share": self.catalogue_share}

    def __str__(self) -> str:
        return printable(self.text)


@kernel
def _are_among(values: Int32, ascending: Int32) -> Bool:
    found = np.empty(len(values), np.bool_)
    for place in range(len(values)):
        found[place] = contains(ascending, values[place])
    return found


@dataclass(frozen=True, repr=False)
class Profile:
    """A user's patterns, strongest first. `user` is None for a bare history."""

    user: str | None
    patterns: list[UserPattern]

    def __len__(self) -> int:
        return len(self.patterns)

    def __iter__(self) -> Iterator[UserPattern]:
        return iter(self.patterns)

    def __getitem__(self, index: int) -> UserPattern:
        return self.patterns[index]

    def to_dicts(self) -> list[dict[str, Any]]:
        """The patterns as dictionaries that are ready for JSON."""
        return [
            {"user": self.user, **pattern.to_dict(), "evidence": list(pattern.items)}
            | ({} if pattern.weight is None else {"weight": pattern.weight})
            for pattern in self
        ]

    def to_frame(self) -> pl.DataFrame:
        """A row a pattern."""
        schema = {
            "user": pl.String(),
            "text": pl.String(),
            "count": pl.Int64(),
            "support": pl.Float64(),
            "weight": pl.Float64(),
            "evidence": pl.List(pl.String),
        }
        rows = [(self.user, p.text, p.count, p.support, p.weight, list(p.items)) for p in self]
        return pl.DataFrame(rows, schema=schema, orient="row")

    def _lines(self, limit: int = 20) -> list[str]:
        owner = "this history" if self.user is None else f"user {self.user}"
        lines = [f"Profile of {owner}: {count_of(len(self), 'pattern')}"]
        lines += [
            p.text if p.weight is None else f"{p.weight:+.3f}  {p.text}"
            for p in self.patterns[:limit]
        ]
        return lines + [f"and {len(self) - limit:,} more"] * (len(self) > limit)

    def __repr__(self) -> str:
        return "\n  ".join(map(printable, self._lines()))

    def _repr_html_(self) -> str:
        title, *lines = map(escape, self._lines())
        return f"<b>{title}</b><ul>{''.join(f'<li>{line}</li>' for line in lines)}</ul>"
