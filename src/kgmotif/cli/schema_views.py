"""A graph's classes and properties, as tables for the screen and as a drawing."""

from collections.abc import Iterator

import polars as pl

from kgmotif.cli.terminal import aligned, log
from kgmotif.data.graph import Graph
from kgmotif.data.names import shortest_names
from kgmotif.render.drawing import Arrow, Box, Diagram
from kgmotif.text import count_of

_CLASSES_SHOWN = 15
_PROPERTIES_SHOWN = 30
_LONGEST_PROPERTY = 44
_LONGEST_CLASS = 24
_ARROWS_DRAWN = 60


def schema_lines(graph: Graph, links: pl.DataFrame, *, in_full: bool) -> Iterator[str]:
    """The classes and properties that are in use, under the names that options take.

    `links` is the schema's `property_table`. Unless `in_full`, it all fits on a screen or two.
    """
    declared = graph.schema.class_table()
    classes = declared.filter(pl.col("members") > 0)
    links = links.filter(pl.col("facts") > 0)
    class_names = shortest_names(graph.schema.classes.text.to_list(), graph.vocabulary)
    property_names = shortest_names(graph.properties.text.to_list(), graph.vocabulary)
    shown_classes = classes if in_full else classes.head(_CLASSES_SHOWN)
    is_brief = not in_full and len(links) > _PROPERTIES_SHOWN
    if is_brief:
        links = _one_row_a_property(graph, links).head(_PROPERTIES_SHOWN)
        class_names = {term: _cut(name, _LONGEST_CLASS) for term, name in class_names.items()}
        property_names = {
            term: _cut(name, _LONGEST_PROPERTY) for term, name in property_names.items()
        }
    for table in (shown_classes, links):
        named = table.with_columns(
            pl.col("^.*class$").replace(class_names), pl.col("^property$").replace(property_names)
        )
        if len(named):
            yield from ["", *aligned(named.columns, named.iter_rows())]
    notes = []
    if len(shown_classes) < len(classes):
        notes.append(f"These are the {len(shown_classes)} largest of {len(classes):,} classes.")
    if is_brief:
        n_properties = count_of(len(graph.properties), "property")
        notes.append(f"{len(links)} of {n_properties} are shown, each with its commonest classes.")
    if notes:
        notes.append("--all shows everything.")
    if len(declared) > len(classes):
        notes.append(f"Declared classes without members: {len(declared) - len(classes):,}.")
    if notes:
        yield from ["", *notes]


def _one_row_a_property(graph: Graph, links: pl.DataFrame) -> pl.DataFrame:
    """Each property with all its facts, and its link with the most. The most used come first."""
    uses = pl.Series("index", graph.predicates).value_counts(name="facts")
    totals = uses.select("facts", property=graph.properties.take(uses["index"].to_numpy()))
    commonest = links.unique("property", keep="first").drop("facts")
    return commonest.join(totals, on="property").sort("facts", "property", descending=[True, False])


def _cut(name: str, length: int) -> str:
    """A name that is no longer than this. Long names differ at either end."""
    if len(name) <= length:
        return name
    n_first = length // 3
    return f"{name[:n_first]}…{name[n_first + 1 - length :]}"


def schema_diagram(graph: Graph, properties: pl.DataFrame) -> Diagram:
    """The schema as a drawing. A class is a box, and so are the values of a property."""
    schema = graph.schema
    name_of = graph.vocabulary.name_of
    links = properties.filter(pl.col("facts") > 0).sort(
        "facts", descending=True, maintain_order=True
    )
    if len(links) > _ARROWS_DRAWN:
        log.info(f"Drew the {_ARROWS_DRAWN} links with the most facts, of {len(links):,}.")
    rows = links.head(_ARROWS_DRAWN).rows()
    terms = list(dict.fromkeys(term for row in rows for term in row[1:3]))
    boxes = [
        Box(f"{name_of(term)} ({schema.sizes[index]:,})", not schema.holds_only_values(index))
        for term, index in zip(terms, schema.classes.find_each(terms).tolist(), strict=True)
    ]
    arrows = [
        Arrow(terms.index(source), f"{name_of(term)} ({count:,})", terms.index(target))
        for term, source, target, count in rows
    ]
    arrows += [
        Arrow(place, "subclass of", terms.index(parent))
        for place, term in enumerate(terms)
        for parent in graph.vocabulary.superclasses.get(term, [])
        if parent in terms
    ]
    return Diagram(boxes, arrows, title="Schema")
