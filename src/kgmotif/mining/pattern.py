"""A mined pattern, as users see it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from kgmotif.data.graph import Graph
from kgmotif.mining.shape import Edge, Node, Shape
from kgmotif.mining.sparql import UnitRules, sparql_of
from kgmotif.mining.wording import sentence_of


@dataclass(frozen=True)
class Pattern:
    """A connected subgraph and the number of units that contain it.

    `rules` tells how the units were made. Without them, a unit is node 0 and its own facts.
    """

    shape: Shape
    count: int
    support: float
    graph: Graph = field(compare=False, repr=False)
    rules: UnitRules | None = field(default=None, compare=False, repr=False)

    @property
    def nodes(self) -> Sequence[Node]:
        return self.shape.nodes

    @property
    def edges(self) -> Sequence[Edge]:
        return self.shape.edges

    @cached_property
    def text(self) -> str:
        return sentence_of(self.shape, self.graph)

    @cached_property
    def sparql(self) -> str:
        return sparql_of(self.shape, self.rules)

    def to_dict(self) -> dict[str, Any]:
        """The pattern as it stands in JSON Lines output."""
        return {
            "text": self.text,
            "count": self.count,
            "support": self.support,
            "nodes": [node._asdict() for node in self.nodes],
            "edges": [edge._asdict() for edge in self.edges],
            "sparql": self.sparql,
        }

    def __str__(self) -> str:
        return f"{self.text}: {self.count:,}"
