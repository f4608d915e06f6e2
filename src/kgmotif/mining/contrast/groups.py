"""The labels of the units that take part in a contrast."""

from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Int32, Int64, Ragged
from kgmotif.data.ids import Ids


class LabelledUnits(NamedTuple):
    """Some units, and the labels that divide them.

    Attributes:
        units: The places of these units among all the units, ascending.
        names: The labels.
        labels_of: The labels of each of these units. It may have several, or be one of the rest.
    """

    units: Int32
    names: list[str]
    labels_of: Ragged

    @staticmethod
    def of(rows: pl.DataFrame) -> "LabelledUnits":
        """From rows of a `unit`'s place and a `label`, which is null for one of the rest."""
        units = np.unique(rows["unit"].to_numpy()).astype(np.int32)
        labelled = rows.drop_nulls("label")
        names = Ids.sorted(labelled["label"])
        places = np.searchsorted(units, labelled["unit"].to_numpy()).astype(np.int32)
        labels_of = Ragged.distinct(places, names.find(labelled["label"]), len(units))
        return LabelledUnits(units, names.text.to_list(), labels_of)

    @property
    def sizes(self) -> Int64:
        """The number of units with each label."""
        return np.bincount(self.labels_of.values, minlength=len(self.names))

    @property
    def comparable(self) -> Int64:
        """The labels that at least two units have, and at least one lacks."""
        return np.flatnonzero((self.sizes >= 2) & (self.sizes < len(self.units)))
