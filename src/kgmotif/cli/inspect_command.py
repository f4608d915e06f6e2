"""The command that shows what was read."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kgmotif.cli.data_options import DataOptions, EndpointOptions, GraphOptions
from kgmotif.cli.groups import with_groups
from kgmotif.cli.options import Format, flag
from kgmotif.cli.output_options import OutputOptions
from kgmotif.cli.terminal import aligned, log
from kgmotif.errors import InputError
from kgmotif.files import check_writable, replacing

if TYPE_CHECKING:
    from kgmotif.data.dataset import Dataset
    from kgmotif.data.graph import Graph
    from kgmotif.data.inferred import ColumnNote
    from kgmotif.features.link_check import LinkCheck


@with_groups
def inspect(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE", help="A graph, as mine takes it. The same as --graph FILE."),
    ] = None,
    *,
    data_options: DataOptions,
    in_full: Annotated[
        bool, typer.Option("--all", help="List every class, and every link between classes.")
    ] = False,
    save_description: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write what was understood as a .toml for --dataset."),
    ] = None,
    output_options: OutputOptions,
) -> None:
    """Show what was read, check its facts against the events, and propose a query.

    -o FILE.svg draws the classes and properties.
    """
    from kgmotif.cli.output import Result
    from kgmotif.cli.schema_views import schema_diagram, schema_lines
    from kgmotif.data.summary import summarise

    output = output_options.checked([Format.SVG, Format.DOT])
    if files:
        data_options = replace(data_options, graph=[*files, *(data_options.graph or [])])
    if save_description:
        check_writable(save_description)
        if not data_options.interactions:
            raise InputError("--save-description needs the files to describe: add --interactions.")
        if of_endpoint := list(data_options.given(EndpointOptions)):
            raise InputError(f"A description cannot hold {flag(of_endpoint[0])}.")
    data = _read_dataset(data_options)
    facts = data.graph if data else data_options.read_graph(data_options.graph)
    summary = summarise(facts, data)
    check = _check_links(data) if data else None
    notes = data.inferred.notes if data and data.inferred else []
    if data and save_description:
        _save_description(data, data_options, save_description)
    properties = facts.schema.property_table()

    def lines() -> Iterator[str]:
        yield from summary.lines()
        if check:
            yield str(check)
        yield from _columns(notes)
        yield from schema_lines(facts, properties, in_full=in_full)
        command = _proposed_command(facts, data_options)
        if command:
            yield from ["", "A first query:", f"  {command}"]

    def record() -> dict[str, Any]:
        return summary.to_dict() | {
            "link_check": check and asdict(check),
            "columns": [asdict(note) for table in notes for note in table],
            "classes": facts.schema.class_table().to_dicts(),
            "properties": properties.to_dicts(),
            "labels": facts.vocabulary.labels,
            "proposal": _proposed_command(facts, data_options),
        }

    drawings = {
        Format.SVG: lambda: schema_diagram(facts, properties).svg(),
        Format.DOT: lambda: schema_diagram(facts, properties).dot(),
    }
    output.write(
        Result(lambda: [properties], records=lambda: [record()], lines=lines, documents=drawings)
    )


def _read_dataset(options: DataOptions) -> "Dataset | None":
    """The data that the options name, or None if they name only a graph."""
    if options.interactions or options.dataset:
        return options.read()
    about_events = sorted(options.given().keys() - {"graph", *options.given(GraphOptions)})
    if about_events:
        raise InputError(f"{flag(about_events[0])} goes with events. Add --interactions FILE.")
    if not options.graph:
        raise InputError("Give a graph's FILE, --interactions FILE or --dataset PATH.")
    return None


def _check_links(data: "Dataset") -> "LinkCheck | None":
    from kgmotif.features.link_check import check_links

    return check_links(data) if len(data.graph) else None


def _save_description(data: "Dataset", options: DataOptions, path: Path) -> None:
    from kgmotif.io.descriptions.writing import description_text

    text = description_text(options.keywords(), options.encoding, data.inferred, path.parent)
    with replacing(path) as file:
        file.write(text.encode())
    log.info(f"Saved {path}. Edit it, and give it to any command as --dataset.")


def _columns(notes: "list[list[ColumnNote]]") -> Iterator[str]:
    """For each table, how each of its columns was read."""
    for table in notes:
        rows = [
            (note.column, note.reading if note.used else f"left out: {note.reading}")
            for note in table
        ]
        yield from ["", f"{table[0].table}:", *aligned(["column", "read as"], rows)]
    if any(not note.used for table in notes for note in table):
        yield "To keep a column that is left out, add it to the file of --save-description."


def _proposed_command(graph: "Graph", data_options: DataOptions) -> str | None:
    """A `kgmotif mine` command that is likely to find something in this graph."""
    from kgmotif.io.rdf.urls import without_secrets
    from kgmotif.mining.proposal import propose

    if data_options.items:
        # `mine` reads an item table only through a description.
        return None
    if graph.collection is not None:
        arguments = ["--min-support", "0.2"]
    elif proposal := propose(graph):
        arguments = proposal.arguments()
    else:
        return None
    names = map(without_secrets, data_options.graph or [])
    sources = [f"./{name}" if name.startswith("-") else name for name in names]
    options = data_options.given(GraphOptions)
    flags = [word for name, value in options.items() for word in (flag(name), str(value))]
    return shlex.join(["kgmotif", "mine", *sources, *flags, *arguments])
