"""The result of mining."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, overload

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Int64
from kgmotif.compiled import in_threads, slices
from kgmotif.data.graph import Graph
from kgmotif.data.ids import Id
from kgmotif.errors import require_at_least, unknown_name
from kgmotif.mining.contrast.search import Contrast
from kgmotif.mining.edge_lists import edge_lists
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.lift import lifts_of
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.settings import ALPHA, ORDERS, check_alpha
from kgmotif.mining.significance.selection import MOST_TESTED, select
from kgmotif.mining.unit_definition import UnitDefinition
from kgmotif.patterns.contrast_notes import notes_on_size
from kgmotif.patterns.exports import owl_of, shacl_of
from kgmotif.patterns.matches import Matches, feature_matrix, patterns_held
from kgmotif.patterns.pattern import Pattern, remark_on
from kgmotif.patterns.pool import Search, wider_pool
from kgmotif.patterns.report import by_label, card_of, led_by, unit_names
from kgmotif.patterns.why_empty import none_apart, none_significant
from kgmotif.render.drawing import Sheet
from kgmotif.render.drawing.cards import MOST_DRAWN, CardSection
from kgmotif.render.drawing.report import report_of
from kgmotif.render.drawing.shapes import diagram_of
from kgmotif.text import count_of, p_text, printable

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_IN_LEAD = 12
_SHOWN = 10
_PATTERNS_A_FRAME = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Patterns(Sequence[Pattern]):
    """The result of `mine`: a sequence of patterns, by default by falling count and then size.

    Each is put into words only when it is asked for.

    Attributes:
        database: The units that were searched.
        found: The patterns, as arrays.
        order: The rows of `found` that make up the sequence.
        why_empty: If there is no pattern, a sentence that says why.
        p_values: If the patterns were tested, the p-value of each row of `found` in `order`.
        contrast: If the units had labels, how each row of `found` sets one apart.
        notes: What a reader must know to judge the patterns.
        partial_search: The search, if it passed over frequent patterns as chunking and `top` do.
    """

    database: GraphDatabase
    found: PatternArrays
    order: Int64
    why_empty: str | None
    p_values: Float64 | None = None
    contrast: Contrast | None = None
    notes: Sequence[str] = ()
    partial_search: Search | None = None

    @property
    def unit_definition(self) -> UnitDefinition | None:
        """How the units were made; None for a collection."""
        return self.database.unit_definition

    @property
    def paths(self) -> list[str]:
        """The schema paths that the units follow."""
        if self.unit_definition is None:
            return []
        return [path.text for path in self.unit_definition.resolved_query.paths]

    @property
    def units(self) -> list[str]:
        """The ids of all units, which are the rows of `to_matrix`."""
        return self.database.ids.text.to_list()

    @property
    def n_units(self) -> int:
        """The number of all units, with or without a pattern: what `support` is a share of."""
        return len(self.database.ids)

    @property
    def headline(self) -> str:
        """A summary, such as "12 patterns in 1,037 units"."""
        return f"{count_of(len(self), 'pattern')} in {count_of(self.n_units, 'unit')}"

    @property
    def counts(self) -> Int64:
        """Each pattern's `count`."""
        return self.found.counts[self.order]

    @cached_property
    def lifts(self) -> Float64:
        """Each pattern's `lift`."""
        if len(self) < self.found.n_patterns:
            return lifts_of(self.found.take(self.order), self.database)
        return lifts_of(self.found, self.database)[self.order]

    @cached_property
    def test_results(self) -> dict[str, pl.Series]:
        """Each pattern's `p_value` and the other attributes that a test gives it, by name."""
        columns = {} if self.p_values is None else {"p_value": pl.Series(self.p_values)}
        if self.contrast:
            columns = self.contrast.columns()
        return {name: column.gather(self.order) for name, column in columns.items()}

    def __len__(self) -> int:
        return len(self.order)

    @overload
    def __getitem__(self, index: int) -> Pattern: ...
    @overload
    def __getitem__(self, index: slice) -> list[Pattern]: ...
    def __getitem__(self, index: int | slice) -> Pattern | list[Pattern]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        row = self.order[range(len(self))[index]]
        supporting_units = self.found.supporting_units.row(row)
        return Pattern(
            shape=self.database.shape_of(self.found.labels.row(row), self.found.triples.row(row)),
            count=len(supporting_units),
            support=len(supporting_units) / self.n_units,
            graph=self.database.graph,
            unit_definition=self.unit_definition,
            lift=float(self.lifts[index]),
            supporting_units=(self.database.ids, supporting_units),
            **{name: column[int(index)] for name, column in self.test_results.items()},
        )

    def units_of(self, index: int) -> list[str]:
        """A pattern's `units`, without the cost of making the pattern."""
        return list(self.database.ids.each(self.found.supporting_units.row(self.order[index])))

    def interesting(self, top: int | None = None, *, alpha: float = ALPHA) -> "Patterns":
        """The patterns that are more than chance, without those that repeat a better one.

        A pattern is significant if, however its conditions are split in two, the halves occur
        together more often than they would in units of the same sizes by chance. Contrast
        patterns have been tested already, and are kept by their `adjusted_p_value`.

        Args:
            top: Keep only so many. By default there is no limit.
            alpha: The chance that is accepted of any false discovery, over the whole search.

        Returns:
            Some of these patterns, each with its `p_value`, the lowest first. If there are none,
            `why_empty` says why.

        Raises:
            InputError: If `top` is below 1, or `alpha` is not between 0 and 1.
        """
        check_alpha(alpha)
        if top is not None:
            require_at_least(1, top=top)
        if self.contrast:
            rows = np.sort(self.order[self.contrast.adjusted_p_values[self.order] < alpha])
            reason = None if len(rows) else self.why_empty or none_apart(alpha)
            notes = notes_on_size(self.contrast)
            return replace(self, order=rows[:top], why_empty=reason, notes=notes)
        rows, log_p_values = select(self.found, self.order, self.lifts, self.database, alpha)
        p_values = np.full(self.found.n_patterns, np.nan)
        p_values[rows] = np.exp(log_p_values)
        why_none = none_significant(len(self), is_partial=self.partial_search is not None)
        reason = None if len(rows) else self.why_empty or why_none
        notes = list(self.notes)
        if len(self) > MOST_TESTED:
            notes.append(f"Only the {MOST_TESTED:,} most promising of {len(self):,} were tested.")
        return replace(self, order=rows[:top], why_empty=reason, p_values=p_values, notes=notes)

    def sorted_by(self, key: str) -> "Patterns":
        """The same patterns in another order.

        Args:
            key: "count", "lift" or "size" (the number of edges); or "interest", which gives only
                the `interesting` ones.

        Returns:
            The patterns, highest first. Ties go by count, then size.

        Raises:
            UnknownIdError: If the key is none of those.
        """
        if key not in ORDERS:
            raise unknown_name("order", key, ORDERS)
        if key == "interest":
            return self.interesting()
        counts = self.counts
        sizes = self.found.sizes[self.order]
        if key == "lift":
            order = np.lexsort((self.order, -sizes, -counts, -self.lifts))
        elif key == "size":
            order = np.lexsort((self.order, -counts, -sizes))
        else:
            order = np.lexsort((self.order, -sizes, -counts))
        return replace(self, order=self.order[order])

    def to_matrix(self) -> "csr_array[np.float64, tuple[int, int]]":
        """The patterns as features of the units, such as for scikit-learn.

        Returns:
            A sparse matrix with a row for each of `units` and a column for each pattern. It has a
            1 where the unit contains the pattern.
        """
        held = self.found.supporting_units.take(self.order).transpose(self.n_units)
        return feature_matrix(held, len(self))

    def apply(self, graph: Graph, units: Iterable[Id] | None = None) -> Matches:
        """Look for the patterns in another graph, or in other units of the same one.

        Terms are matched by their ids, and numbers go into the ranges of the mined graph.

        Args:
            graph: The graph or collection that has the units.
            units: Their ids. By default, all the members of the start class.

        Returns:
            The patterns that each unit holds.

        Raises:
            InputError: If the graph has no unit, or only one of the two graphs is a collection.
            UnknownIdError: If an id is that of no unit.
            LimitError: If the units go past a limit of the query.
        """
        ids, held = patterns_held(self.found.take(self.order), self.database, graph, units)
        return Matches(ids, self, held)

    def frames(self) -> Iterator[pl.DataFrame]:
        """The table of `to_frame`, a part at a time."""
        lifts = self.lifts

        def frame_of(part: slice) -> pl.DataFrame:
            found = self.found.take(self.order[part])
            edges = edge_lists(found, self.database)
            figures = {"count": found.counts, "lift": lifts[part]}
            results = {name: column[part] for name, column in self.test_results.items()}
            return pl.DataFrame(figures).with_columns(**results, edges=edges)

        return in_threads(frame_of, slices(len(self), _PATTERNS_A_FRAME), "Listing edges")

    def to_frame(self) -> pl.DataFrame:
        """The patterns as a table.

        An abstract node is written as "?", its class, and its number within that class.
        Number 1 of the start class is the unit's own start.

        Returns:
            A row for each: `count`, `lift`, and `edges` as subject, predicate and object terms.
            Tested patterns also have a `p_value`, and contrast patterns a `label`, a `confidence`
            and an `adjusted_p_value`.
        """
        return pl.concat(self.frames())

    def to_owl(self, *, format: str = "turtle") -> str:
        """Write an ontology: each pattern's class, under those of the patterns that it implies.

        Args:
            format: "turtle" or "rdfxml".

        Returns:
            The text of a file. A warning counts the patterns that OWL cannot define.

        Raises:
            UnknownIdError: If the format is neither of those.
        """
        remarks = [remark_on(one) for one in self] if self.contrast else [""] * len(self)
        return owl_of(self.found.take(self.order), self.database, remarks, format)

    def to_shacl(self, *, format: str = "turtle") -> str:
        """Write each pattern's SHACL shape, which the units without the pattern violate.

        Args:
            format: "turtle" or "rdfxml".

        Returns:
            The text of a file. A warning counts the patterns that SHACL Core cannot express.

        Raises:
            InputError: If the patterns are those of a collection.
            UnknownIdError: If the format is neither of those.
        """
        return shacl_of(((one.shape, one.count) for one in self), self.unit_definition, format)

    def html(self, limit: int = MOST_DRAWN, *, details: Mapping[str, object] | None = None) -> str:
        """Write a report, with a card for each pattern. The most `interesting` come first.

        After chunking or `top`, those come from a short exact search of the same units.

        Args:
            limit: The most of these patterns to show.
            details: More to say beside the query, by name, such as the files that were read.

        Returns:
            The text of a page that needs no other file.

        Raises:
            InputError: If `limit` is below 1.
        """
        require_at_least(1, limit=limit)
        if self.contrast:
            sections = by_label(self[:limit], self.contrast.groups)
        elif self.p_values is None:
            pool = self
            search = self.partial_search
            if self and search and (found := wider_pool(self.database, search)):
                pool = Patterns(self.database, found, np.arange(found.n_patterns), None)
            lead = pool.interesting(min(_MOST_IN_LEAD, limit))
            in_lead = {pattern.text for pattern in lead}
            others = [pattern for pattern in self[:limit] if pattern.text not in in_lead]
            room = limit - len(lead) if len(self) > limit else limit
            sections = led_by(lead, others[:room], lead.why_empty)
        else:
            sections = [CardSection("", [card_of(pattern) for pattern in self[:limit]])]
        notice = self.why_empty
        if len(self) > limit:
            notice = (
                f"This page shows only the first {limit:,} of {len(self):,} patterns. "
                "Filtering and sorting see only those."
            )
        return report_of(
            sections,
            names=partial(unit_names, self.database),
            headline=self.headline,
            notice=" ".join(filter(None, [notice, *self.notes])),
            query=self.unit_definition.resolved_query.query if self.unit_definition else None,
            paths=self.paths,
            details=details or {},
        )

    def svg(self, limit: int = MOST_DRAWN) -> str:
        """Draw the patterns in one picture.

        Args:
            limit: The most patterns to show, from the first.

        Returns:
            An `<svg>` element, which is also a whole file.

        Raises:
            InputError: If `limit` is below 1.
        """
        return self._sheet(limit).svg()

    def dot(self, limit: int = MOST_DRAWN) -> str:
        """Write the patterns in Graphviz's language.

        Args:
            limit: The most patterns to show, from the first.

        Returns:
            The text of a DOT file, with a cluster for each pattern.

        Raises:
            InputError: If `limit` is below 1.
        """
        return self._sheet(limit).dot()

    def _sheet(self, limit: int) -> Sheet:
        """The first `limit` patterns in one picture, which says so if there are more."""
        require_at_least(1, limit=limit)
        diagrams = [
            diagram_of(pattern.shape, pattern.graph, f"{pattern.count:,}: {_line_of(pattern)}")
            for pattern in self[:limit]
        ]
        cut = f"These are the first {limit:,}." if len(self) > limit else ""
        return Sheet(diagrams, f"{self.headline}. {self.why_empty or cut}".strip())

    def __repr__(self) -> str:
        if self.why_empty:
            return printable(f"{self.headline}. {self.why_empty}")
        width = len(f"{self.counts.max():,}")
        lines = [f"  {pattern.count:>{width},}  {_line_of(pattern)}" for pattern in self[:_SHOWN]]
        if len(self) > _SHOWN:
            lines.append(f"  ... and {len(self) - _SHOWN:,} more")
        return "\n".join(map(printable, [self.headline, *lines, *self.notes]))


def _line_of(pattern: Pattern) -> str:
    if pattern.adjusted_p_value is None:
        return pattern.text
    figures = f"{pattern.confidence:.0%} {pattern.label}"
    return f"{pattern.text}: {figures}, adjusted p {p_text(pattern.adjusted_p_value)}"
