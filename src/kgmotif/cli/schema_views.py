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
_LONGEST_PROPERTY = 40
_LONGEST_CLASS = 26
_LONGEST_ALONE = 90
_ARROWS_DRAWN = 60

_ends = pl.col("subject_class", "object_class")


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
        is_named_after = pl.col("object_class") == pl.col("property")
        links = links.with_columns(
            object_class=pl.when(is_named_after)
            .then(pl.lit("(same name)"))
            .otherwise("object_class")
        )
    links = links.with_columns(
        pl.col("property").replace(property_names), _ends.replace(class_names)
    )
    shown_classes = shown_classes.with_columns(pl.col("class").replace(class_names))
    if is_brief:
        links = links.with_columns(
            _cut(pl.col("property"), _LONGEST_PROPERTY), _cut(_ends, _LONGEST_CLASS)
        )
        shown_classes = shown_classes.with_columns(_cut(pl.col("class"), _LONGEST_ALONE))
    for table in (shown_classes, links):
        if len(table):
            yield from ["", *aligned(table.columns, table.iter_rows())]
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


def _cut(name: pl.Expr, length: int) -> pl.Expr:
    """A name of at most this length. A path or an IRI keeps its end, and a label its start."""
    start = name.str.head(length - 1).str.strip_chars_end() + "…"
    end = "…" + name.str.tail(length - 1)
    shorter = pl.when(name.str.contains(" ", literal=True)).then(start).otherwise(end)
    return pl.when(name.str.len_chars() > length).then(shorter).otherwise(name).name.keep()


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
