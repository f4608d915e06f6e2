"""One user's patterns, as they are shown."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from typing import Protocol, cast

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Indices, Int32
from kgmotif.data.ids import Ids
from kgmotif.patterns.pattern import Pattern, shape_dict
from kgmotif.schemas import PatternDict, ProfilePatternDict
from kgmotif.text import count_of, printable


class PatternParts(Protocol):
    """The numbered parts that profiles' patterns are rows of: features, or edges of subgraphs."""

    @property
    def edges(self) -> pl.Series:
        """Each part as a `{subject, predicate, object}` struct of terms."""

    def matching(self, parts: Int32, /) -> Int32:
        """The catalogue's items that match the pattern of these parts, ascending."""

    def pattern(self, parts: Indices, /) -> Pattern:
        """These parts as a `Pattern`, with no count."""


@dataclass(slots=True)
class CountedPattern:
    """A `UserPattern` without its items, which is many times quicker to make.

    Attributes:
        count: How many of the user's items match it.
        n_liked: How many of those are not rated poorly.
    """

    general: Pattern
    count: int
    n_liked: int
    n_items: int
    catalogue_share: float

    @staticmethod
    def of(pattern: "UserPattern") -> "CountedPattern":
        """The counts of a whole pattern."""
        share = pattern.catalogue_share
        n_liked = len(pattern.items)
        return CountedPattern(pattern.general, pattern.count, n_liked, pattern.n_items, share)

    @property
    def text(self) -> str:
        """See `UserPattern.text`."""
        text = f"{self.general.text}: {self.count:,} of your {self.n_items:,}"
        n_poor = self.count - self.n_liked
        return f"{text} ({n_poor:,} rated poorly)" if n_poor else text

    @property
    def support(self) -> float:
        """The share of the user's items that match it."""
        return self.count / self.n_items

    def to_dict(self) -> PatternDict:
        """The pattern as it stands in JSON Lines output."""
        return {
            "text": self.text,
            "count": self.count,
            "support": self.support,
            **shape_dict(self.general),
            "catalogue_share": self.catalogue_share,
        }

    def with_items(self, items: tuple[str, ...], weight: float | None) -> "UserPattern":
        """The whole pattern, given the ids of the liked items that match it."""
        general = self.general
        return UserPattern(
            shape=general.shape,
            count=self.count,
            support=self.support,
            graph=general.graph,
            unit_definition=general.unit_definition,
            general=general,
            items=items,
            n_items=self.n_items,
            catalogue_share=self.catalogue_share,
            weight=weight,
        )


@dataclass(frozen=True, kw_only=True)
class UserPattern(Pattern):
    """A pattern whose units are one user's items.

    Attributes:
        items: The ids of the user's items that match it, newest first. A model leaves out those
            rated poorly, which `count` includes.
        n_items: How many items the user has.
        catalogue_share: The share of the catalogue that matches it.
        general: The same shape, apart from any user.
        weight: What it adds to the score of a matching item, if a model weighs it. In a profile of
            `Taste`, that is the mean over the user's best items that match it.
    """

    items: tuple[str, ...]
    n_items: int
    catalogue_share: float
    general: Pattern = field(compare=False, repr=False)
    weight: float | None = None

    @classmethod
    def of(
        cls,
        features: Int32,
        history: Int32,
        known: PatternParts,
        ids: Ids,
        is_liked: Bool | bool = True,
        weight: float | None = None,
    ) -> "UserPattern":
        """The pattern of some of the `known` features in a history. `ids` are the items'."""
        matching = known.matching(features)
        is_match = matching.searchsorted(history) < matching.searchsorted(history, "right")
        items = ids.each(history[is_match & is_liked][::-1])
        count = int(np.count_nonzero(is_match))
        share = len(matching) / len(ids)
        counted = CountedPattern(known.pattern(features), count, len(items), len(history), share)
        return counted.with_items(items, weight)

    @property
    def units(self) -> list[str]:
        """The same as `items`."""
        return list(self.items)

    @property
    def text(self) -> str:
        """The pattern as a sentence, such as "Crime films: 6 of your 18"."""
        return CountedPattern.of(self).text

    @property
    def sparql(self) -> str:
        """A query for all matching items, not only the user's: the graph holds no events."""
        return self.general.sparql

    def to_dict(self) -> PatternDict:
        return CountedPattern.of(self).to_dict()

    def __str__(self) -> str:
        return printable(self.text)


@dataclass(frozen=True, repr=False)
class Profile:
    """One user's patterns, as a sequence, strongest first.

    Attributes:
        user: The user's id, or None for a bare history.
        patterns: The patterns, each with the user's `items` that match it.
    """

    user: str | None
    patterns: list[UserPattern]

    def __len__(self) -> int:
        return len(self.patterns)

    def __iter__(self) -> Iterator[UserPattern]:
        return iter(self.patterns)

    def __getitem__(self, index: int) -> UserPattern:
        return self.patterns[index]

    def to_dicts(self) -> list[ProfilePatternDict]:
        """The patterns as dictionaries that are ready for JSON.

        Returns:
            For each pattern its `to_dict`, with `user`, `evidence` (its `items`) and, if a model
            weighs it, `weight`.
        """
        records = []
        for pattern in self:
            fields = {"user": self.user, **pattern.to_dict(), "evidence": list(pattern.items)}
            record = cast(ProfilePatternDict, fields)
            if pattern.weight is not None:
                record["weight"] = pattern.weight
            records.append(record)
        return records

    def to_frame(self) -> pl.DataFrame:
        """The patterns as a table.

        Returns:
            A row for each pattern: `user`, `text`, `count`, `support`, `weight` and `evidence`.
        """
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
        if len(self) > limit:
            lines.append(f"and {len(self) - limit:,} more")
        return lines

    def __repr__(self) -> str:
        return "\n  ".join(map(printable, self._lines()))

    def _repr_html_(self) -> str:
        title, *lines = map(escape, self._lines())
        return f"<b>{title}</b><ul>{''.join(f'<li>{line}</li>' for line in lines)}</ul>"
