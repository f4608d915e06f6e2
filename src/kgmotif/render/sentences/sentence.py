"""A pattern's whole sentence: its clauses and its caveats."""

from kgmotif.data.graph import Graph
from kgmotif.errors import listed
from kgmotif.mining.shape import Shape
from kgmotif.mining.unit_definition import UnitDefinition
from kgmotif.render.sentences.caveats import no_two_the_same, on_their_paths, other_than
from kgmotif.render.sentences.clauses import Clauses
from kgmotif.render.sentences.outline import Outline, letter


def sentence_of(shape: Shape, graph: Graph, unit_definition: UnitDefinition | None = None) -> str:
    """A pattern as a sentence, such as "Crime films directed by Joel Coen"."""
    return as_sentence(phrase_of(shape, graph, unit_definition))


def as_sentence(phrase: str) -> str:
    """A phrase with a capital letter. "mRNAs" and "iPhones" keep their first."""
    return phrase if phrase[1:2].isupper() else phrase[:1].upper() + phrase[1:]


def phrase_of(shape: Shape, graph: Graph, unit_definition: UnitDefinition | None = None) -> str:
    """A pattern in words, for the middle of a sentence."""
    if graph.collection is not None:
        return _phrase_in_a_collection(shape)
    outline = Outline(shape, graph, unit_definition)
    if unit_definition is None:
        return Clauses(outline, unnamed=frozenset()).of_units()
    clauses = Clauses(outline, unit_definition.labelling.unnamed)
    text = clauses.of_units(other_than(outline, unit_definition))
    if not outline.loose:
        text += on_their_paths(outline.shape, unit_definition)
    return text + no_two_the_same(outline, unit_definition)


def _phrase_in_a_collection(shape: Shape) -> str:
    """A collection's labels are mere codes, so its vertices and edges are just listed by label."""
    vertices: dict[str, list[str]] = {}
    edges: dict[str, list[str]] = {}
    for index, node in enumerate(shape.nodes):
        vertices.setdefault(node.label, []).append(letter(index))
    for source, label, target in shape.edges:
        edges.setdefault(label, []).append("-".join(map(letter, sorted((source, target)))))
    return f"graphs with vertices {_by_label(vertices)}; edges {_by_label(edges)}"


def _by_label(groups: dict[str, list[str]]) -> str:
    return listed(f"{', '.join(names)} (label {label})" for label, names in groups.items())
