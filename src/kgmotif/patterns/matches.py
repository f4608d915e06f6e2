"""Which units of a graph hold some patterns that were mined elsewhere."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from kgmotif.arrays import Int32, Ragged
from kgmotif.data.graph import Graph
from kgmotif.data.ids import Id, Ids, id_text, several
from kgmotif.errors import InputError
from kgmotif.io.triples.aligning import aligned_with
from kgmotif.io.unit_labels import find_units
from kgmotif.mining.applying import carried_query, units_holding
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.patterns.pattern import Pattern
from kgmotif.text import count_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class Matches:
    """The result of `Patterns.apply`: the patterns that each unit holds.

    Attributes:
        units: The ids of the units.
        patterns: The patterns, with the figures that they had where they were mined.
        held: For each unit, the places of the patterns that it holds.
    """

    units: list[str]
    patterns: Sequence[Pattern]
    held: Ragged

    def to_matrix(self) -> "csr_array[np.float64, tuple[int, int]]":
        """The patterns as features of the units.

        Returns:
            A sparse matrix with a row for each of `units` and a column for each pattern. It has a
            1 where the unit contains the pattern.
        """
        return feature_matrix(self.held, len(self.patterns))

    def to_frame(self) -> pl.DataFrame:
        """The matches as a table.

        Returns:
            A row for each `unit` and each pattern that it holds, with the pattern's place from 0 as
            `pattern`, and its `text`. Contrast patterns also give `label` and `confidence`.
        """
        used, rows = np.unique(self.held.values, return_inverse=True)
        patterns = [self.patterns[place] for place in used.tolist()]
        columns: dict[str, type[pl.DataType]] = {"text": pl.String}
        if len(self.patterns) and self.patterns[0].label is not None:
            columns = {"label": pl.String, "confidence": pl.Float64, **columns}
        about = [[getattr(pattern, name) for name in columns] for pattern in patterns]
        units = pl.Series(self.units, dtype=pl.String).gather(self.held.row_indices)
        matches = pl.DataFrame({"unit": units, "pattern": self.held.values})
        return matches.hstack(pl.DataFrame(about, columns, orient="row")[rows])

    def __str__(self) -> str:
        n_matched = int(np.count_nonzero(self.held.lengths))
        return f"{n_matched:,} of {count_of(len(self.units), 'unit')} hold a pattern"

    def __repr__(self) -> str:
        return f"<Matches: {self}>"


def feature_matrix(held: Ragged, n_patterns: int) -> "csr_array[np.float64, tuple[int, int]]":
    """A matrix of units by patterns, from the patterns of each unit."""
    from scipy.sparse import csr_array

    offsets, columns = held
    # Several of scikit-learn's estimators refuse 64-bit indices.
    starts = offsets.astype(np.int32) if len(columns) < 2**31 else offsets
    return csr_array((np.ones(len(columns)), columns, starts), shape=(held.n_rows, n_patterns))


def patterns_held(
    found: PatternArrays, mined: GraphDatabase, graph: Graph, units: Iterable[Id] | None
) -> tuple[list[str], Ragged]:
    """The ids of some units of a graph, or of all, and the patterns that each holds."""
    if not isinstance(graph, Graph):
        raise InputError("Patterns are applied to a Graph. Read it with `Graph.read` first.")
    if (graph.collection is None) != (mined.graph.collection is None):
        raise InputError("Patterns of a collection fit only a collection, and no others do.")
    if mined.unit_definition is None:
        other = GraphDatabase.of(graph, None)
        ids = other.ids
        distinct, rows = _chosen(units, ids, graph)
        other = GraphDatabase(graph, Ids(ids.take(distinct)), other.units.take(distinct))
    else:
        if graph is not mined.graph:
            graph = aligned_with(mined.graph, graph)
        resolved = carried_query(mined.unit_definition.labelling, graph)
        distinct, rows = _chosen(units, Ids(graph.nodes.take(resolved.roots)), graph)
        other = GraphDatabase.within(replace(resolved, roots=resolved.roots[distinct]))
    held = units_holding(found, mined, other).transpose(len(distinct))
    return other.ids.take(rows).to_list(), held.take(rows)


def _chosen(units: Iterable[Id] | None, ids: Ids, graph: Graph) -> tuple[Int32, Int32]:
    """The distinct places of some named units, and where each name is among those."""
    places = np.arange(len(ids), dtype=np.int32)
    if units is not None:
        names = pl.Series(map(id_text, several(units)), dtype=pl.String)
        places = find_units(names, ids, graph)
        if (places < 0).any():
            raise ids.unknown("unit", names[int(places.argmin())])
    distinct, rows = np.unique(places, return_inverse=True)
    return distinct, rows.astype(np.int32)
