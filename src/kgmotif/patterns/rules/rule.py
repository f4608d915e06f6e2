"""A rule, as users see it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from kgmotif.arrays import Int32
from kgmotif.data.graph import Graph
from kgmotif.mining.rules.cases import Cases, cases_of
from kgmotif.mining.rules.implication import Implication
from kgmotif.mining.rules.terms import Chain, RuleTerms
from kgmotif.mining.shape import Edge, Shape
from kgmotif.render.drawing import Diagram
from kgmotif.render.drawing.cards import Card, CardFigure, Listing, lift_text, percentage
from kgmotif.render.drawing.shapes import diagram_of
from kgmotif.render.rdf.rule_query import sparql_of_rule
from kgmotif.render.sentences.rule import figures_of, sentence_of_rule
from kgmotif.text import printable

_CONFIDENCE = "The share of the rule's cases in which its dashed edge is a fact."
_SUPPORT = "The number of those cases."
_COUNT = "The units that have the solid edges. A unit counts once for each X."
_LIFT = "The confidence over what chance would give."


@dataclass(frozen=True, repr=False)
class Rule:
    """A pattern and one more edge that tends to come with it.

    A *case* is a unit that has the pattern. If the edge joins two of the pattern's nodes, it is a
    unit together with the node X at the edge's other end.

    Attributes:
        implication: The rule as integers.
        support: The number of cases that have the edge.
        count: The number of all cases.
        lift: `confidence` over the share of cases that chance would give the edge.
        terms: What the integers stand for.
    """

    implication: Implication
    support: int
    count: int
    lift: float = field(compare=False)
    terms: RuleTerms = field(compare=False)

    @property
    def confidence(self) -> float:
        """`support` as a share of `count`."""
        return self.support / self.count

    @property
    def graph(self) -> Graph:
        """The graph that it was found in."""
        return self.terms.graph

    @cached_property
    def chain(self) -> Chain:
        """The rule as hops from its unit."""
        return self.terms.chain(self.implication)

    @cached_property
    def shape(self) -> Shape:
        """Its nodes and edges. Node 0 is the unit, and the last edge is the `head`."""
        return self.chain.shape

    @property
    def head(self) -> Edge:
        """The edge that it concludes, whose source and target index the nodes of `shape`."""
        return self.shape.edges[-1]

    @cached_property
    def text(self) -> str:
        """The rule as a sentence. `str(rule)` adds its confidence and count."""
        return sentence_of_rule(self.chain, self.graph)

    @cached_property
    def sparql(self) -> str:
        """A SPARQL query with a row for each case, in which `?holds` says if it has the edge."""
        return sparql_of_rule(self.chain, self.graph)

    @property
    def units(self) -> list[str]:
        """The ids of the units that bear the rule out."""
        return list(self.graph.nodes.each(self.unit_indices(holding=True)))

    @property
    def exceptions(self) -> list[str]:
        """The ids of the units that break it. One with several cases may be among `units` too."""
        return list(self.graph.nodes.each(self.unit_indices(holding=False)))

    def unit_indices(self, *, holding: bool) -> Int32:
        """The graph's nodes that are `units`, or else `exceptions`."""
        return np.unique(self._cases.units[self._cases.holds == holding])

    @cached_property
    def _cases(self) -> Cases:
        return cases_of(self.terms.links, self.implication, self.count)

    def diagram(self) -> Diagram:
        """The rule's boxes and arrows. The head's arrow is dashed."""
        plain = diagram_of(self.shape, self.graph, self.text)
        boxes = list(plain.nodes)
        if self.implication.is_path_rule:
            boxes[-1] = boxes[-1]._replace(label=f"{boxes[-1].label} X")
        return replace(plain, nodes=boxes, dashed=frozenset({len(plain.edges) - 1}))

    def card(self) -> Card:
        """What a report says of the rule."""
        figures = [
            CardFigure("Confidence", percentage(self.confidence), self.confidence, _CONFIDENCE),
            CardFigure("Support", f"{self.support:,}", self.support, _SUPPORT),
            CardFigure("Cases", f"{self.count:,}", self.count, _COUNT),
            CardFigure("Lift", lift_text(self.lift), self.lift, _LIFT),
        ]
        listings = [
            Listing("Holds for", self.unit_indices(holding=True)),
            Listing("Exceptions", self.unit_indices(holding=False)),
        ]
        filled = [listing for listing in listings if len(listing.members)]
        return Card(self.text, self.diagram(), figures, filled, self.sparql)

    def svg(self) -> str:
        """Draw the rule, with a dashed arrow for its head.

        Returns:
            An `<svg>` element, which is also a whole file.
        """
        return self.diagram().svg()

    def dot(self) -> str:
        """Write the rule in Graphviz's language.

        Returns:
            The text of a DOT file.
        """
        return self.diagram().dot()

    def _repr_svg_(self) -> str:
        return self.svg()

    def to_dict(self) -> dict[str, Any]:
        """The rule as it stands in JSON Lines output.

        Returns:
            `text`, `confidence`, `support`, `count`, `lift`, `nodes`, `edges`, of which the last is
            the head, `sparql` and `exceptions`.
        """
        return {
            "text": self.text,
            "confidence": self.confidence,
            "support": self.support,
            "count": self.count,
            "lift": self.lift,
            "nodes": [node._asdict() for node in self.shape.nodes],
            "edges": [edge._asdict() for edge in self.shape.edges],
            "sparql": self.sparql,
            "exceptions": self.exceptions,
        }

    def __repr__(self) -> str:
        return f"{printable(self.text)}: {figures_of(self.support, self.count)}"
