"""Mined patterns as an OWL ontology, and as SHACL shapes."""

import logging
from collections.abc import Iterable, Sequence

from kgmotif.errors import InputError
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.implication import direct_parents
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.shape import Shape
from kgmotif.mining.unit_definition import UnitDefinition
from kgmotif.render.rdf.owl import PatternClass, class_iri, ontology_of
from kgmotif.render.rdf.shacl import shapes_of

_MOST_IN_A_HIERARCHY = 10_000

log = logging.getLogger(__name__)


def owl_of(
    found: PatternArrays, database: GraphDatabase, remarks: Iterable[str], syntax: str
) -> str:
    """An ontology with a class for each pattern, under those of the patterns that it implies."""
    graph = database.graph
    definition = database.unit_definition
    rows = range(found.n_patterns)
    shapes = [database.shape_of(found.labels.row(row), found.triples.row(row)) for row in rows]
    iris = [class_iri(shape, graph, definition) for shape in shapes]
    parents: list[Sequence[str]] = [()] * len(iris)
    if len(iris) > _MOST_IN_A_HIERARCHY:
        log.warning(
            f"The hierarchy among more than {_MOST_IN_A_HIERARCHY:,} patterns is left out. "
            "Export fewer, or let a reasoner work it out."
        )
    elif iris:
        direct = direct_parents(found, database)
        parents = [[iris[parent] for parent in direct.row(row)] for row in rows]
    units = (database.ids.each(found.supporting_units.row(row)) for row in rows)
    classes = map(PatternClass, iris, shapes, units, parents, remarks)
    return ontology_of(classes, graph, definition, syntax)


def shacl_of(
    patterns: Iterable[tuple[Shape, int]], unit_definition: UnitDefinition | None, syntax: str
) -> str:
    """The shapes of patterns and their counts, which must be those of a query."""
    if unit_definition is None or not unit_definition.resolved_query.is_start_stated:
        raise InputError("A SHACL shape applies to a class, so mine a graph with a start class.")
    return shapes_of(patterns, unit_definition, syntax)
