"""A mined pattern, as users see it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from kgmotif.arrays import Int32
from kgmotif.data.graph import Graph
from kgmotif.data.ids import Ids
from kgmotif.mining.shape import Edge, Node, Shape
from kgmotif.mining.unit_definition import UnitDefinition
from kgmotif.render.drawing.shapes import diagram_of
from kgmotif.render.names import names_of
from kgmotif.render.rdf.owl import PatternClass, class_iri, ontology_of
from kgmotif.render.rdf.sparql import sparql_of
from kgmotif.render.sentences import as_sentence, phrase_of
from kgmotif.schemas import LiftDict, MinedPatternDict, ShapeDict, SubgraphDict
from kgmotif.text import p_text, printable


@dataclass(frozen=True)
class Pattern:
    """A connected subgraph and the number of units that contain it.

    Attributes:
        shape: Its nodes and edges.
        count: The number of units that contain it.
        support: `count` as a share of all units.
        graph: The graph that it was found in.
        unit_definition: How the units were made. Without it, a unit is node 0 and its own facts, or
            one graph of a collection.
        lift: `count` over the count that independent edges would give.
        supporting_units: The ids of all units, and the indices of those that contain the pattern.
        p_value: If it was tested, the chance of so high a count were there no association. It is
            not corrected for the search.
        label: Of a contrast pattern, the group that it sets apart.
        confidence: Of a contrast pattern, the share of its units that have that label.
        adjusted_p_value: Of a contrast pattern, `p_value` corrected for the search.
    """

    shape: Shape
    count: int
    support: float
    graph: Graph = field(compare=False, repr=False)
    unit_definition: UnitDefinition | None = field(default=None, compare=False, repr=False)
    lift: float | None = field(default=None, compare=False)
    supporting_units: tuple[Ids, Int32] | None = field(default=None, compare=False, repr=False)
    p_value: float | None = field(default=None, compare=False)
    label: str | None = None
    confidence: float | None = field(default=None, compare=False)
    adjusted_p_value: float | None = field(default=None, compare=False)

    @property
    def is_directed(self) -> bool:
        """Whether edges have a direction. In a collection they have none."""
        return self.graph.collection is None

    @property
    def units(self) -> list[str]:
        """The ids of the units that contain it."""
        if self.supporting_units is None:
            return []
        all_ids, indices = self.supporting_units
        return list(all_ids.each(indices))

    def unit_labels(self, limit: int | None = None) -> list[str]:
        """The labels of the first `limit` units that contain it, or of all."""
        if self.supporting_units is None:
            return []
        all_ids, indices = self.supporting_units
        ids = all_ids.each(indices[:limit])
        if self.graph.collection is not None:
            return list(ids)
        return names_of(self.graph.nodes.find_each(ids), self.graph).to_list()

    @property
    def nodes(self) -> Sequence[Node]:
        """Its nodes. Node 0 is the unit's own start, if the pattern `has_start`."""
        return self.shape.nodes

    @property
    def has_start(self) -> bool:
        """Whether it holds the unit's own start, and is not found elsewhere in the unit."""
        return self.shape.has_start

    @property
    def edges(self) -> Sequence[Edge]:
        """Its edges, whose sources and targets index `nodes`."""
        return self.shape.edges

    @cached_property
    def text(self) -> str:
        """The pattern as a sentence."""
        return as_sentence(self.phrase)

    @cached_property
    def phrase(self) -> str:
        """The shape in words, for the middle of a sentence."""
        return phrase_of(self.shape, self.graph, self.unit_definition)

    @cached_property
    def sparql(self) -> str:
        """A SPARQL query for its units. Empty in a collection, which has no RDF form."""
        return sparql_of(self.shape, self.graph, self.unit_definition)

    def tree(self) -> str:
        """Draw the pattern for a terminal.

        Returns:
            Lines of text: the first node, and below it a branch for each edge.
        """
        return diagram_of(self.shape, self.graph, self.text).tree()

    def svg(self) -> str:
        """Draw the pattern.

        Returns:
            An `<svg>` element, which is also a whole file.
        """
        return diagram_of(self.shape, self.graph, self.text).svg()

    def dot(self) -> str:
        """Write the pattern in Graphviz's language.

        Returns:
            The text of a DOT file.
        """
        return diagram_of(self.shape, self.graph, self.text).dot()

    def to_owl(self, iri: str | None = None, *, format: str = "turtle") -> str:
        """Define an OWL class that is equivalent to the pattern, and whose members are `units`.

        If OWL cannot express the pattern, the class only has superclasses, and a warning says so.
        A blank node cannot be named from another file, so such members are only counted.

        Args:
            iri: The class's IRI. By default one that depends only on the pattern and its query.
            format: "turtle" or "rdfxml".

        Returns:
            The text of a file.

        Raises:
            InputError: If `iri` is not an absolute IRI.
            UnknownIdError: If the format is neither of those.
        """
        if iri is None:
            iri = class_iri(self.shape, self.graph, self.unit_definition)
        classes = [PatternClass(iri, self.shape, self.units, remark=remark_on(self))]
        return ontology_of(classes, self.graph, self.unit_definition, format)

    def to_shacl(self, *, format: str = "turtle") -> str:
        """Write a SHACL shape that the members of the start class without the pattern violate.

        If SHACL Core cannot express the pattern, there is only a comment, and a warning says so.

        Args:
            format: "turtle" or "rdfxml".

        Returns:
            The text of a file.

        Raises:
            InputError: If the pattern was not mined from a start class.
            UnknownIdError: If the format is neither of those.
        """
        # The exports load the compiler, which showing a pattern must not.
        from kgmotif.patterns.exports import shacl_of

        return shacl_of([(self.shape, self.count)], self.unit_definition, format)

    def _repr_svg_(self) -> str:
        return self.svg()

    def to_dict(self) -> SubgraphDict:
        """The pattern as it stands in JSON Lines output.

        Returns:
            `text`, `count`, `support`, `nodes`, `edges` and `sparql`; for a result of `mine`, also
            `lift` and `has_start`; and if it was tested, `p_value`. A contrast pattern also has
            `label`, `confidence` and `adjusted_p_value`.
        """
        mined: LiftDict = {}
        if self.lift is not None:
            mined = {"lift": self.lift, "has_start": self.has_start}
        for name in ("label", "confidence", "p_value", "adjusted_p_value"):
            if getattr(self, name) is not None:
                mined[name] = getattr(self, name)
        pattern: MinedPatternDict = {
            "text": self.text,
            "count": self.count,
            "support": self.support,
            **mined,
            **shape_dict(self),
        }
        return pattern

    def __str__(self) -> str:
        return f"{printable(self.text)}: {self.count:,}"


def shape_dict(pattern: Pattern) -> ShapeDict:
    """The part of a pattern's `to_dict` that does not depend on where it was counted."""
    shape = pattern.shape
    return {
        "nodes": [{"term": t, "label": label, "abstract": a} for t, label, a in shape.nodes],
        "edges": [{"source": s, "predicate": p, "target": t} for s, p, t in shape.edges],
        "sparql": pattern.sparql,
    }


def remark_on(pattern: Pattern) -> str:
    """The group that a contrast pattern points to, for the comment on its class."""
    if pattern.adjusted_p_value is None:
        return ""
    return (
        f"Of its units, {pattern.confidence:.0%} have the label “{pattern.label}”, "
        f"with an adjusted p-value of {p_text(pattern.adjusted_p_value)}."
    )
