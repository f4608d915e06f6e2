"""The command that mines a graph."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kgmotif.cli.options import (
    DatasetFile,
    OutputFile,
    OutputFormat,
    read_data,
)
from kgmotif.cli.terminal import log
from kgmotif.errors import InputError
from kgmotif.mining.query import Query

_QUERY, _LIMITS = "Query", "Limits"


def _names(flag: str, help_: str) -> Any:
    return typer.Option(flag, metavar="NAME", help=f"{help_} Repeats.", rich_help_panel=_QUERY)


def _in_query(help_: str) -> Any:
    return typer.Option(help=help_, rich_help_panel=_QUERY)


def _limit(help_: str) -> Any:
    return typer.Option(min=1, help=help_, rich_help_panel=_LIMITS)


def mine(
    start: Annotated[str, _in_query("The class whose members are the units.")],
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE...", help="The graph.")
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
    min_depth: Annotated[int, _in_query("The fewest properties in a path.")] = 1,
    max_depth: Annotated[int | None, _in_query("Keep every path up to this length.")] = None,
    abstract_start: Annotated[bool, _in_query("Whether a unit's start node is abstract.")] = True,
    specific_types: Annotated[bool, _in_query("Label abstract nodes by their own types.")] = False,
    all_edges: Annotated[bool, _in_query("Keep the other edges among a unit's nodes.")] = False,
    min_count: Annotated[int | None, typer.Option(help="The fewest units a pattern is in.")] = None,
    min_support: Annotated[float | None, typer.Option(help="The same, as a share.")] = None,
    method: Annotated[str, typer.Option(help="chunking.")] = "chunking",
    max_paths: Annotated[int, _limit("Schema paths.")] = Query.max_paths,
    max_unit_edges: Annotated[int, _limit("Edges of one unit.")] = Query.max_unit_edges,
    max_total_edges: Annotated[int, _limit("Edges of all units.")] = Query.max_total_edges,
    max_match_steps: Annotated[int, _limit("Guesses in one match.")] = Query.max_match_steps,
    dataset: DatasetFile = None,
    format_: OutputFormat = None,
    output_file: OutputFile = None,
) -> None:
    """Find the patterns that recur in a graph."""
    from kgmotif.cli import views
    from kgmotif.cli.output import Output
    from kgmotif.data.graph import Graph
    from kgmotif.mining.mine import mine as mine_graph

    output = Output(format_, output_file)
    if bool(files) == bool(dataset):
        raise InputError("Give either graph files or --dataset FILE.")
    if (min_count is None) == (min_support is None):
        raise InputError("Give either --min-count N or --min-support S.")
    query = Query(
        start,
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
    graph = Graph.read(*files) if files else read_data(None, None, dataset).graph
    found = mine_graph(graph, query, min_count=min_count, min_support=min_support, method=method)
    for path in found.paths:
        log.info(f"Path: {path}")
    log.info(found.why_empty or f"{len(found):,} patterns in {found.n_units:,} units.")
    output.write(views.patterns(found))
