"""The command that mines a graph."""

import shlex
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

import typer

from kgmotif.advice import for_command_line
from kgmotif.cli.data_options import GraphOptions
from kgmotif.cli.groups import with_groups
from kgmotif.cli.options import Format, OutputFile, OutputFormat
from kgmotif.cli.terminal import log
from kgmotif.errors import InputError, unknown_name
from kgmotif.mining.query import Query
from kgmotif.mining.settings import MAX_EMBEDDINGS, MAX_PATTERNS, METHODS, check_threshold

if TYPE_CHECKING:
    from kgmotif.data.graph import Graph

_QUERY, _SEARCH, _LIMITS, _OUTPUT = "Query", "Search", "Limits that stop a run", "Output"
_CLASSES_LISTED = 12


class Order(StrEnum):
    COUNT = "count"
    LIFT = "lift"
    SIZE = "size"


def _names(flag: str, help_: str) -> Any:
    return typer.Option(flag, metavar="NAME", help=f"{help_} Repeats.", rich_help_panel=_QUERY)


def _in_query(help_: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help_, metavar=metavar, rich_help_panel=_QUERY)


def _number(help_: str, panel: str = _LIMITS) -> Any:
    return typer.Option(ge=1, metavar="N", help=help_, rich_help_panel=panel)


def _also(flag: str, help_: str) -> Any:
    return typer.Option(flag, help=help_, rich_help_panel=_OUTPUT)


@with_groups
def mine(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE", help="RDF, a table of triples, gSpan or a SPARQL endpoint."),
    ] = None,
    start: Annotated[
        str | None, _in_query("The class whose members are the units. Not for gSpan files.", "NAME")
    ] = None,
    end: Annotated[list[str] | None, _names("--end", "A class that paths lead to.")] = None,
    abstract: Annotated[
        list[str] | None, _names("--abstract", "A class whose members stand for the class.")
    ] = None,
    exclude_class: Annotated[
        list[str] | None, _names("--exclude-class", "A class that no path enters.")
    ] = None,
    exclude_property: Annotated[
        list[str] | None, _names("--exclude-property", "A property that no unit holds.")
    ] = None,
    min_depth: Annotated[int, _number("The fewest properties in a path.", _QUERY)] = 1,
    max_depth: Annotated[int | None, _number("Keep every path up to this length.", _QUERY)] = None,
    abstract_start: Annotated[bool, _in_query("Whether a unit's start node is abstract.")] = True,
    specific_types: Annotated[bool, _in_query("Label abstract nodes by their own types.")] = False,
    all_edges: Annotated[bool, _in_query("Keep the other edges among a unit's nodes.")] = False,
    min_count: Annotated[int | None, _number("The fewest units a pattern is in.", _SEARCH)] = None,
    min_support: Annotated[
        float | None,
        typer.Option(
            metavar="S", help="The same, as a share from 0 to 1.", rich_help_panel=_SEARCH
        ),
    ] = None,
    top: Annotated[int | None, _number("Keep the N most frequent patterns.", _SEARCH)] = None,
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="chunking is greedy; closed and all are exact.",
            rich_help_panel=_SEARCH,
        ),
    ] = "chunking",
    max_edges: Annotated[int | None, _number("The most edges in a pattern.", _SEARCH)] = None,
    max_patterns: Annotated[int, _number("Patterns.")] = MAX_PATTERNS,
    max_embeddings: Annotated[int, _number("Ways for one pattern to grow.")] = MAX_EMBEDDINGS,
    max_paths: Annotated[int, _number("Schema paths.")] = Query.max_paths,
    max_unit_edges: Annotated[int, _number("Edges of one unit.")] = Query.max_unit_edges,
    max_total_edges: Annotated[int, _number("Edges of all units.")] = Query.max_total_edges,
    max_match_steps: Annotated[int, _number("Guesses in one match.")] = Query.max_match_steps,
    *,
    reading: GraphOptions,
    sort: Annotated[Order, _also("--sort", "Highest first.")] = Order.COUNT,
    tree: Annotated[bool, _also("--tree", "Draw each pattern in the table.")] = False,
    units: Annotated[bool, _also("--units", "List the units that contain each pattern.")] = False,
    show: Annotated[
        int | None, _number("How many patterns a table or a picture holds.", _OUTPUT)
    ] = None,
    format_: OutputFormat = None,
    output_file: OutputFile = None,
) -> None:
    """Find the patterns that recur in a graph.

    A unit is one member of --start with its paths, and a pattern is counted in units.

    Give --min-count, --min-support or --top.

    Besides tables, -o writes a page (.html), a picture (.svg, .dot) or OWL classes (.ttl).
    """
    from kgmotif.cli.mine_views import DOCUMENTS, PatternViews
    from kgmotif.cli.output import Output
    from kgmotif.io.rdf.urls import without_secrets
    from kgmotif.patterns.mine import mine as mine_graph

    output = Output(format_, output_file, DOCUMENTS)
    _check_output(output.format, tree, units, show)
    if bool(files) == bool(reading.dataset):
        raise InputError("Give either graph files or --dataset PATH.")
    if method not in METHODS:
        raise unknown_name("mining method", method, METHODS)
    # Someone who lacks a start class too first needs the list of classes, which takes reading.
    if start:
        check_threshold(min_count, min_support, top, max_patterns)
    query = Query(
        start or "",
        ends=end or (),
        abstract=abstract or (),
        exclude_classes=exclude_class or (),
        exclude_properties=exclude_property or (),
        min_depth=min_depth,
        max_depth=max_depth,
        abstract_start=abstract_start,
        specific_types=specific_types,
        all_edges=all_edges,
        max_paths=max_paths,
        max_unit_edges=max_unit_edges,
        max_total_edges=max_total_edges,
        max_match_steps=max_match_steps,
    )
    graph = reading.read_graph(files)
    sources = [("--graph", without_secrets(file)) for file in files or []]
    sources = sources or [("--dataset", str(reading.dataset))]
    _check_query(graph, query, " ".join(map(shlex.join, sources)))
    found = mine_graph(
        graph,
        query if start else None,
        min_count=min_count,
        min_support=min_support,
        top=top,
        method=method,
        max_edges=max_edges,
        max_patterns=max_patterns,
        max_embeddings=max_embeddings,
    )
    if found.why_empty:
        found = replace(found, why_empty=str(for_command_line(found.why_empty)))
    for path in found.paths:
        log.info(f"Path: {path}")
    log.info(found.why_empty or f"{found.headline}.")
    asked = {
        "Graph": [_public_name(source) for _, source in sources],
        "Method": method,
        "Min count": min_count,
        "Min support": min_support,
        "Top": top,
        "Max edges": max_edges,
        "Sorted by": sort,
    }
    details = {name: value for name, value in asked.items() if value is not None}
    ordered = found if sort is Order.COUNT else found.sorted_by(sort)
    PatternViews(ordered, show, tree, units, details).write(output)


def _public_name(source: str) -> str:
    """A report gets passed around, so it names no folder, password or key.

    >>> _public_name("data/music.ttl"), _public_name("https://me:secret@example.org/sparql?key=1")
    ('music.ttl', 'example.org/sparql')
    """
    if "://" not in source:
        return Path(source).name
    url = urlsplit(source)
    return url.netloc.rpartition("@")[2] + url.path


def _check_output(format_: Format, tree: bool, units: bool, show: int | None) -> None:
    """An option that a format would ignore is a mistake worth knowing of before a long run."""
    rows = (Format.CSV, Format.JSONL, Format.PARQUET)
    if tree and format_ is not Format.TABLE:
        raise InputError(f"--tree draws in a table, not in {format_}. Leave it out.")
    if units and format_ not in (Format.TABLE, *rows):
        raise InputError(f"--units needs a table, csv, jsonl or parquet, not {format_}.")
    if show and format_ in (*rows, Format.TURTLE):
        raise InputError(f"--show is for tables and pictures. For less {format_}, give --top N.")


def _check_query(graph: "Graph", query: Query, sources: str) -> None:
    if graph.collection is not None:
        if query != Query(""):
            raise InputError(
                "Each graph of a gSpan file is a unit. Leave out --start and the other options "
                "of a query, and their limits."
            )
    elif not query.start:
        from kgmotif.data.names import shortest_names

        table = graph.schema.class_table()
        names = shortest_names(graph.schema.classes.text.to_list(), graph.vocabulary)
        classes = [
            f"{names[term]} ({size:,})" for term, size in table.head(_CLASSES_LISTED).iter_rows()
        ]
        more = f" and {len(table) - len(classes):,} more" * (len(table) > len(classes))
        raise InputError(
            "Give --start CLASS, whose members become the units. The classes are "
            f"{', '.join(classes) or 'none'}{more}. "
            f"To see how they connect, run: kgmotif inspect {sources}"
        )
