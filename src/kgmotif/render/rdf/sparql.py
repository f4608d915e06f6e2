"""A pattern as a SPARQL query that means its sentence, on its own graph or any other.

It tests every class, and takes in subclasses and subproperties. Where the sentence says that a
part lies on the unit's paths, the query spells out those paths.
"""

from collections.abc import Container

from kgmotif.data.graph import Graph
from kgmotif.data.texts import FIELDS
from kgmotif.mining.shape import Shape
from kgmotif.mining.unit_definition import UnitDefinition
from kgmotif.render.rdf.siblings import Siblings
from kgmotif.render.rdf.spelling import Name, Speller, filters
from kgmotif.render.rdf.unit_conditions import UNIT, UnitConditions


def sparql_of(shape: Shape, graph: Graph, unit_definition: UnitDefinition | None = None) -> str:
    """A query for the distinct units that hold a pattern; empty in a collection, which is no RDF.

    Without `unit_definition`, node 0 is the unit. Any other abstract node is then the middle of a
    path, and need only differ from its two neighbours.
    """
    if graph.collection is not None:
        return ""
    speller = Speller(graph)
    words = [
        speller.word(UNIT, edge.predicate, shape.nodes[edge.target].term)
        for edge in shape.edges
        if edge.predicate in FIELDS
    ]
    shape = shape._replace(edges=tuple(e for e in shape.edges if e.predicate not in FIELDS))
    leaves = unit_definition.resolved_query.generalisations.by_term if unit_definition else {}
    siblings = Siblings(shape, leaves)
    shape = siblings.shape
    names = _names(shape, speller, leaves)
    lines = [
        speller.fact(names[edge.source], edge.predicate, names[edge.target]) for edge in shape.facts
    ]
    lines += words
    singles = [
        name
        for node, name in names.items()
        if node not in siblings.sizes and shape.nodes[node].term not in leaves
    ]
    if unit_definition:
        lines += UnitConditions(shape, names, unit_definition, speller).lines()
        if unit_definition.resolved_query.query.abstract_start and not shape.has_start:
            singles.insert(0, UNIT)
    elif shape.is_start_stated:
        lines += filters([speller.has_type(UNIT, [shape.nodes[0].term])])

    if unit_definition is None:
        for middle in (node for node in names if node and shape.nodes[node].abstract):
            around = [node for edge in shape.facts if middle in edge.ends for node in edge.ends]
            beside = [names[node] for node in around if node != middle]
            singles.remove(names[middle])
            lines.append(_differs(f"?n{middle}", [end for end in beside if isinstance(end, str)]))

    # No two other nodes of a pattern may be one node of the graph.
    variables = [name for name in singles if isinstance(name, str) and name.startswith("?")]
    iris = [name for name in singles if isinstance(name, str) and not name.startswith("?")]
    distinct = variables + iris
    lines += [_differs(name, distinct[place + 1 :]) for place, name in enumerate(variables)]
    lines += [_differs(str(names[node]), distinct) for node in siblings.sizes]

    body = "".join(f"\n  {line}" for line in lines + siblings.picks() if line)
    query = f"{speller.prologue()}SELECT DISTINCT {UNIT} WHERE {{{body}\n}}"
    if not siblings.sizes:
        return query
    keys = " ".join(dict.fromkeys([UNIT, *variables]))
    counts = "\n  && ".join(siblings.counts())
    return f"{query}\nGROUP BY {keys}\nHAVING({counts})"


def _names(shape: Shape, speller: Speller, leaves: Container[str]) -> dict[int, Name]:
    """What the query calls each node that takes part in a fact."""
    names: dict[int, Name] = {}
    for index in sorted({node for edge in shape.facts for node in (edge.source, edge.target)}):
        node = shape.nodes[index]
        is_variable = node.abstract or node.term in leaves
        names[index] = f"?n{index}" if is_variable else speller.node(node.term)
    if shape.has_start:
        names[0] = UNIT
    return names


def _differs(name: str, others: list[str]) -> str:
    return f"FILTER({name} NOT IN ({', '.join(others)}))" if others else ""
