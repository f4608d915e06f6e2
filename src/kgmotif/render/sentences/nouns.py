"""The words for one member of a class, and for several."""

from kgmotif.data.graph import Graph
from kgmotif.render.english import noun_of
from kgmotif.text import plural


def plural_of(class_name: str, graph: Graph) -> str:
    """The word for several members of a class, such as "films"."""
    return graph.vocabulary.plurals.get(class_name) or plural(_noun_of(class_name, graph))


def singular_of(class_name: str, graph: Graph) -> str:
    """The word for one member. Where the graph calls the class Movie "films", it is "film"."""
    noun = _noun_of(class_name, graph)
    several = plural_of(class_name, graph)
    is_regular = several.endswith("s") and not several.endswith("ies")
    return several[:-1] if is_regular and several != plural(noun) else noun


def _noun_of(class_name: str, graph: Graph) -> str:
    return noun_of(graph.vocabulary.labels.get(class_name, class_name))
