"""What the item-by-feature matrix asks of a kind of feature.

Models see only numbered columns. All that depends on what a column means is behind this interface.
"""

from typing import Protocol

import polars as pl

from kgmotif.arrays import Indices, Int32, Int64, Ragged
from kgmotif.patterns.pattern import Pattern


class FeatureColumns(Protocol):
    """Features, numbered from 0, that can be put into words."""

    def __len__(self) -> int:
        """The number of features."""

    @property
    def keys(self) -> Int64:
        """Each feature's lasting name, ascending. It stays the same when the catalogue grows."""

    @property
    def relations(self) -> Int32:
        """Each feature's group, such as genres or directors. Models learn a weight for each."""

    @property
    def implications(self) -> Ragged | None:
        """For each feature, the others that follow from it by definition. None if none can."""

    @property
    def edges(self) -> pl.Series:
        """Each feature as a `{subject, predicate, object}` struct of terms, for tables."""

    def describe(self, features: Indices) -> Pattern:
        """The pattern, with no count, of an item that has all these features."""
