"""The result of mining."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np
import polars as pl

from kgmotif.arrays import Int64, Rows
from kgmotif.mining.graphs import Graphs
from kgmotif.mining.pattern import Pattern
from kgmotif.mining.scope import Scope
from kgmotif.mining.shape import Edge, Shape
from kgmotif.mining.sparql import UnitRules

_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Patterns(Sequence[Pattern]):
    """Patterns by falling count, then size. Each is put into words only when it is asked for.

    Attributes:
        holders: For each pattern, the units that contain it.
        why_empty: If there is no pattern, a sentence that says why.
    """

    graphs: Graphs
    holders: Rows
    rules: UnitRules
    why_empty: str | None

    @property
    def _scope(self) -> Scope:
        return self.rules.scope

    @property
    def paths(self) -> list[str]:
        """The schema paths that the units follow."""
        return [path.text for path in self._scope.paths]

    @property
    def n_units(self) -> int:
        return len(self._scope.roots)

    @property
    def counts(self) -> Int64:
        return self.holders.lengths

    def __len__(self) -> int:
        return self.graphs.n_graphs

    @overload
    def __getitem__(self, index: int) -> Pattern: ...
    @overload
    def __getitem__(self, index: slice) -> list[Pattern]: ...
    def __getitem__(self, index: int | slice) -> Pattern | list[Pattern]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        index = range(len(self))[index]
        count = len(self.holders.row(index))
        shape = self._shape_of(self.graphs.only(index))
        return Pattern(shape, count, count / self.n_units, self._scope.graph, self.rules)

    def units_of(self, index: int) -> list[str]:
        """The ids of the start nodes whose units contain a pattern."""
        roots = self._scope.roots[self.holders.row(range(len(self))[index])]
        return self._scope.graph.nodes.take(roots).to_list()

    def _shape_of(self, pattern: Graphs) -> Shape:
        """Node 0, which the sentence is about, is the one nearest to the start of the paths."""
        labels: list[int] = pattern.labels.tolist()
        edges = np.column_stack(pattern.edges()).tolist()
        depths = self._scope.depths
        nearness = [(np.inf, 0)] * len(labels)
        for source, property_, target in edges:
            for node, code in ((source, (property_, True)), (target, (property_, False))):
                nearness[node] = min(nearness[node], (depths.get(code, np.inf), node))
        nodes = [self._scope.node_of(label) for label in labels]
        order = sorted(range(len(nodes)), key=lambda i: (not nodes[i].abstract, nearness[i], i))
        place = {node: index for index, node in enumerate(order)}
        names = self._scope.graph.properties
        return Shape(
            tuple(nodes[node] for node in order),
            tuple(sorted(Edge(place[s], names[p], place[t]) for s, p, t in edges)),
        )

    def to_frame(self) -> pl.DataFrame:
        """A row a pattern: `count`, and `edges` as a list of subject, predicate and object.

        An abstract node is written as "?", its class, and its number within that class.
        """
        graph, labels, edges = self._scope.graph, self.graphs.labels, self.graphs.edges()
        classes, owners = graph.schema.classes.text, self.graphs.owners
        term = pl.concat([classes.rename("term"), graph.nodes.text.rename("term")]).gather(labels)
        number = pl.int_range(1, pl.len() + 1).over("pattern", "label")
        abstract = pl.col("label") < len(classes)
        terms = (
            pl.DataFrame({"pattern": owners, "label": labels, "term": term})
            .select(pl.when(abstract).then(pl.format("?{}{}", "term", number)).otherwise("term"))
            .to_series()
        )
        table = pl.DataFrame(
            {
                "pattern": owners[edges.sources],
                "subject": terms.gather(edges.sources),
                "predicate": graph.properties.take(edges.properties),
                "object": terms.gather(edges.targets),
            }
        )
        grouped = table.group_by("pattern", maintain_order=True)
        lists = grouped.agg(edges=pl.struct("subject", "predicate", "object"))
        return pl.DataFrame({"count": self.counts, "edges": lists["edges"]})

    def __repr__(self) -> str:
        head = f"{len(self):,} pattern{'s' * (len(self) != 1)} in {self.n_units:,} units"
        if self.why_empty:
            return f"{head}. {self.why_empty}"
        width = len(f"{self.counts[0]:,}")
        lines = [f"  {pattern.count:>{width},}  {pattern.text}" for pattern in self[:_SHOWN]]
        more = [f"  ... and {len(self) - _SHOWN:,} more"] * (len(self) > _SHOWN)
        return "\n".join([head, *lines, *more])
