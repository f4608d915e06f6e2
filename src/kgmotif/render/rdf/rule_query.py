"""A rule as a SPARQL query for its cases."""

import json

import polars as pl

from kgmotif.data.graph import Graph
from kgmotif.data.schema import THING
from kgmotif.data.terms import TYPE
from kgmotif.mining.rules.terms import Chain, Hop
from kgmotif.render.rdf.spelling import Name, Speller, filters, union
from kgmotif.render.rdf.unit_conditions import UNIT

_VALUE = "?value"


def sparql_of_rule(chain: Chain, graph: Graph) -> str:
    """A query with a row for each case: the `?unit`, a path rule's `?value`, and if it `?holds`."""
    speller = Speller(graph)
    head = chain.head
    columns = f"{UNIT} {_VALUE}" if head.node.abstract else UNIT
    lines = _case(chain, speller, _VALUE)
    ranges = _ranges_of(head.predicate, graph) if head.node.abstract else []
    if ranges:
        # Two numbers are the same X if they lie in one range.
        groups = [[*lines, *filters([f"!isLiteral({_VALUE})"])]]
        for term, label in ranges:
            naming = f"BIND({json.dumps(label, ensure_ascii=False)} AS {_VALUE})"
            groups.append([*_case(chain, speller, speller.node(term)), naming])
        lines = [union(" ".join(group) for group in groups).replace(" UNION { ?", "\n  UNION { ?")]
    body = "".join(f"\n  {line}" for line in lines)
    return f"{speller.prologue()}SELECT DISTINCT {columns} ?holds WHERE {{{body}\n}}"


def _case(chain: Chain, speller: Speller, end: Name) -> list[str]:
    """The lines that match a case and bind `?holds`. `end` names a path rule's last node."""
    head = chain.head
    names: list[Name] = [UNIT]
    for place, hop in enumerate(chain.path, 1):
        names.append(f"?n{place}" if hop.node.abstract else speller.node(hop.node.term))
    if head.node.abstract:
        names[-1] = end
    lines = [_fact(speller, names[at], hop, names[at + 1]) for at, hop in enumerate(chain.path)]
    if not chain.path:
        # A node may have its class by a domain or a range alone.
        lines.append(union([f"{UNIT} ?property ?other", f"?other ?property {UNIT}"]))
    nodes = [chain.unit, *(hop.node for hop in chain.path)]
    tests = [
        _belongs(speller, name, node.term)
        for name, node in zip(names, nodes, strict=True)
        if node.abstract and isinstance(name, str) and (node.term != THING or not chain.path)
    ]
    tests += [f"!isLiteral({middle})" for middle in names[1:-1]]
    named = [name for name in names if isinstance(name, str)]
    tests += [f"{name} NOT IN ({', '.join(named[at + 1 :])})" for at, name in enumerate(named[:-1])]
    if head.predicate == TYPE:
        holds = _belongs(speller, UNIT, head.node.term)
    else:
        value = end if head.node.abstract else speller.node(head.node.term)
        holds = f"EXISTS {{ {_fact(speller, UNIT, head, value)} }}"
        if isinstance(value, str) and value not in named:
            tests.append(f"{UNIT} != {value}")
    return [*lines, *filters(tests), f"BIND({holds} AS ?holds)"]


def _fact(speller: Speller, near: Name, hop: Hop, far: Name) -> str:
    subject, object_ = (near, far) if hop.is_forward else (far, near)
    return speller.fact(subject, hop.predicate, object_)


def _belongs(speller: Speller, name: str, class_name: str) -> str:
    return speller.belongs(name, speller.graph.schema.classes.find_each([class_name]).tolist())


def _ranges_of(predicate: str, graph: Graph) -> list[tuple[str, str]]:
    """The term and the label of each of a property's values, if any stands for a range."""
    values = graph.values.filter(property=predicate)
    if values.filter(pl.col("low") < pl.col("high")).is_empty():
        return []
    terms = values["term"].unique(maintain_order=True)
    return list(zip(terms, graph.labels.gather(graph.nodes.find(terms)), strict=True))
