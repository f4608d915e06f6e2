"""Looking for mined patterns in other units: new ones of the same graph, or another graph's.

Everything is carried over by its term. The new units follow the paths of the mined ones, and their
nodes stand for the same classes, whatever a query would choose in the new graph.
"""

from dataclasses import replace

import numpy as np

from kgmotif.arrays import Bool, Int32, Ragged, offsets_of
from kgmotif.data.graph import Graph
from kgmotif.data.ids import Ids
from kgmotif.data.terms import Form
from kgmotif.errors import InputError
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.labels import Labelling, Role
from kgmotif.mining.matching import find_supporting_units
from kgmotif.mining.paths import ANY_CLASS, Step
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.resolved_query import ResolvedQuery


def carried_query(labelling: Labelling, graph: Graph) -> ResolvedQuery:
    """The query of some units, for a graph in the same terms. What that lacks is left out."""
    mined = labelling.resolved_query
    schema = graph.schema
    classes = schema.classes.find(mined.graph.schema.classes.text)
    properties = graph.properties.find(mined.graph.properties.text)
    start = int(classes[mined.start])
    roots = schema.members(start)
    roots = roots[graph.forms[roots] != Form.VALUE]
    if not len(roots):
        raise InputError(f"The graph has no member of {mined.query.start}, and so no unit.")

    def present(indices: list[int] | Int32, places: Int32) -> list[int]:
        return [place for place in places[indices].tolist() if place >= 0]

    def carried(step: Step) -> Step | None:
        reaches = ANY_CLASS if step.reaches == ANY_CLASS else int(classes[step.reaches])
        if properties[step.property] < 0 or (step.reaches != ANY_CLASS and reaches < 0):
            return None
        return Step(int(properties[step.property]), step.forward, reaches)

    paths = []
    for path in mined.paths:
        steps = tuple(filter(None, map(carried, path.steps)))
        if len(steps) == len(path.steps):
            paths.append(path._replace(steps=steps))
    roles, indices = np.divmod(labelling.labels, labelling.n_classes)
    home = None if graph is mined.graph else mined.graph
    return replace(
        mined,
        graph=graph,
        start=start,
        paths=paths,
        abstract=present(mined.abstract, classes),
        excluded_classes=present(mined.excluded_classes, classes),
        excluded_properties=present(mined.excluded_properties, properties),
        roots=roots,
        chosen_generalisations=replace(mined.generalisations, graph=graph, home=home),
        hidden_classes=(),
        start_labels=present(indices[roles == Role.START], classes),
        member_labels=present(indices[roles == Role.MEMBER], classes),
    )


def units_holding(found: PatternArrays, mined: GraphDatabase, other: GraphDatabase) -> Ragged:
    """For each pattern of one database, the units of another in which it occurs."""
    properties = Ids(other.predicates).find(mined.predicates)
    triples = found.triples.values.copy()
    triples[1::3] = properties[triples[1::3]]
    carried = found._replace(
        labels=found.labels._replace(values=_carried_labels(found.labels.values, mined, other)),
        triples=found.triples._replace(values=triples),
    )
    # A pattern with a term that the other graph lacks is in none of its units.
    is_possible = np.ones(found.n_patterns, np.bool_)
    for rows in (carried.labels, carried.triples):
        is_possible[rows.row_indices[rows.values < 0]] = False
    is_possible[is_possible] = _have_members(carried.take(np.flatnonzero(is_possible)), other)
    patterns = other.as_in_units(carried.take(np.flatnonzero(is_possible)))
    holding = find_supporting_units(patterns, other.units, mined.max_match_steps)
    counts = np.zeros(found.n_patterns, np.int64)
    counts[is_possible] = holding.lengths
    return Ragged(offsets_of(counts), holding.values)


def _carried_labels(labels: Int32, mined: GraphDatabase, other: GraphDatabase) -> Int32:
    """What the labels of one database are in another, or -1."""
    classes = other.classes.find(mined.classes.text)
    if mined.unit_definition is None or other.unit_definition is None:
        return np.asarray(classes[labels])
    old = mined.unit_definition.labelling
    new = other.unit_definition.labelling
    roles = np.minimum(labels // old.n_classes, Role.CONCRETE)
    indices = labels - roles * old.n_classes
    is_class = roles < Role.CONCRETE
    is_leaf = labels >= old.first_leaf
    is_node = ~is_class & ~is_leaf
    indices[is_class] = classes[indices[is_class]]
    indices[is_node] = other.graph.nodes.find(mined.graph.nodes.take(indices[is_node]))
    # The leaves of generalisations follow the nodes, in the same order in both.
    indices[is_leaf] += len(other.graph.nodes) - len(mined.graph.nodes)
    return np.where(indices < 0, -1, roles * new.n_classes + indices).astype(np.int32)


def _have_members(found: PatternArrays, database: GraphDatabase) -> Bool:
    """A mask of the patterns that put no node in two classes that share no member here."""
    is_possible = np.ones(found.n_patterns, np.bool_)
    if database.hierarchy is not None:
        parts = database.hierarchy.parts_of(found.graphs(is_directed=True))
        bases = database.hierarchy.bases
        is_apart = bases[parts.marks] != bases[parts.bases[parts.marked]]
        is_possible[parts.graph_indices[parts.marked[is_apart]]] = False
    return is_possible
