"""The command that shows what was read."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from kgmotif.cli.data_options import DataOptions, GraphOptions
from kgmotif.cli.groups import with_groups
from kgmotif.cli.options import Format, OutputFile, OutputFormat
from kgmotif.cli.terminal import aligned, log
from kgmotif.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from kgmotif.data.graph import Graph
    from kgmotif.mining.drawing.diagram import Diagram

_ARROWS_DRAWN = 60


@with_groups
def inspect(
    *,
    data_options: DataOptions,
    format_: OutputFormat = None,
    output_file: OutputFile = None,
) -> None:
    """Show classes, properties, counts, link coverage and a first query; -o FILE.svg draws them."""
    from kgmotif.cli.output import Output, Result
    from kgmotif.data.summary import summarise

    output = Output(format_, output_file, [Format.SVG, Format.DOT])
    data = None
    if data_options.interactions or data_options.dataset:
        data = data_options.read()
    elif not data_options.graph:
        raise InputError("Give --graph FILE, --interactions FILE or --dataset FILE.")
    elif data_options.item_prefix or data_options.item_links:
        raise InputError("Items are linked to events. Add --interactions FILE.")
    facts = data.graph if data else data_options.read_graph(data_options.graph)
    summary = summarise(facts, data)
    classes, properties = facts.schema.class_table(), facts.schema.property_table()

    def lines() -> Iterator[str]:
        yield from summary.lines()
        yield from _tables(facts, classes, properties)
        if command := _proposed_command(facts, data_options):
            yield from ["", "A first query:", f"  {command}"]

    def record() -> dict[str, Any]:
        return summary.to_dict() | {
            "classes": classes.to_dicts(),
            "properties": properties.to_dicts(),
            "proposal": _proposed_command(facts, data_options),
        }

    drawings = {
        Format.SVG: lambda: _diagram(facts, properties).svg(),
        Format.DOT: lambda: _diagram(facts, properties).dot(),
    }
    output.write(
        Result(lambda: [properties], records=lambda: [record()], lines=lines, documents=drawings)
    )


def _tables(graph: "Graph", classes: "pl.DataFrame", properties: "pl.DataFrame") -> Iterator[str]:
    """Under the names that options take, and without what the ontology only declares."""
    import polars as pl

    from kgmotif.data.names import shortest_names

    used = classes.filter(pl.col("members") > 0)
    class_names = shortest_names(graph.schema.classes.text.to_list(), graph.vocabulary)
    property_names = shortest_names(graph.properties.text.to_list(), graph.vocabulary)
    for table in (used, properties.filter(pl.col("facts") > 0)):
        named = table.with_columns(
            pl.col("^.*class$").replace(class_names), pl.col("^property$").replace(property_names)
        )
        if len(named):
            yield from ["", *aligned(named.columns, named.iter_rows())]
    if unused := len(classes) - len(used):
        yield from ["", f"Declared classes without members: {unused:,}."]


def _proposed_command(graph: "Graph", data_options: DataOptions) -> str | None:
    from kgmotif.mining.proposal import propose

    if graph.collection is not None:
        arguments = ["--min-support", "0.2"]
    elif proposal := propose(graph):
        arguments = proposal.arguments()
    else:
        return None
    sources = [f"./{name}" if name.startswith("-") else name for name in data_options.graph or []]
    options = data_options.given(GraphOptions)
    flags = [word for name, value in options.items() for word in (f"--{name}", str(value))]
    return shlex.join(["kgmotif", "mine", *sources, *flags, *arguments])


def _diagram(graph: "Graph", properties: "pl.DataFrame") -> "Diagram":
    """A class is a box, and so are the values of a property."""
    import polars as pl

    from kgmotif.mining.drawing.diagram import Arrow, Box, Diagram

    schema, name_of = graph.schema, graph.vocabulary.name_of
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
