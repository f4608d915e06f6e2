"""Rating graphs and their similarity to an item (2021 paper, section 2.2.2).

A rating graph is the facts that recur in what one user gave one rating. The paper calls their
weights entropies. Here a user's graphs are a table of frequencies: a row a fact, a column a graph.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64

FORMULAS = ("text", "table")


class Entropies(NamedTuple):
    """The weights of a user's rating graphs: Equations 5 to 8, under the paper's names.

    Attributes:
        rge: Each graph's share of all frequencies.
        te: Each frequency over the highest in its graph.
        nte: `te` times `rge`: the cost of deleting a fact.
        ante: Each graph's mean `nte`: the cost of adding one.
    """

    rge: Float64
    te: Float64
    nte: Float64
    ante: Float64

    @staticmethod
    def of(frequencies: Float64) -> "Entropies":
        """The weights of a table of frequencies, by fact (rows) and graph (columns)."""
        rge = frequencies.sum(axis=0) / frequencies.sum()
        te = frequencies / frequencies.max(axis=0, initial=0)
        nte = te * rge
        ante = nte.sum(axis=0) / (te > 0).sum(axis=0)
        return Entropies(rge, te, nte, ante)

    def similarities(self, shared: Float64, kept: Float64, added: Float64, formula: str) -> Float64:
        """The similarities of items (rows) to graphs (columns).

        Args:
            shared: How many of the item's facts the graph has.
            kept: The sum of the `nte` of those facts.
            added: How many of its facts only the user's other graphs have.
            formula: The paper's "text" and its "table" of results (Table 4) disagree.
        """
        gain = self.rge * shared + kept if formula == "text" else shared
        return np.asarray(gain - self.nte.sum(axis=0) - self.ante * added)
