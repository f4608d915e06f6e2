"""The command that mines a graph."""

import shlex
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from kgmotif.advice import for_command_line
from kgmotif.cli.contrast_options import ContrastOptions
from kgmotif.cli.data_options import GraphOptions
from kgmotif.cli.groups import with_groups
from kgmotif.cli.mine_options import Order, QueryLimits, QueryOptions, SearchOptions, ViewOptions
from kgmotif.cli.options import Format
from kgmotif.cli.output_options import OutputOptions
from kgmotif.cli.terminal import log
from kgmotif.errors import InputError, unknown_name
from kgmotif.mining.query import Query
from kgmotif.mining.settings import METHODS, check_alpha, check_contrast, check_threshold

if TYPE_CHECKING:
    from kgmotif.data.graph import Graph

_CLASSES_LISTED = 12


@with_groups
def mine(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE", help="RDF, a table of triples, gSpan or a SPARQL endpoint."),
    ] = None,
    *,
    query_options: QueryOptions,
    search: SearchOptions,
    contrast: ContrastOptions,
    limits: QueryLimits,
    reading: GraphOptions,
    view: ViewOptions,
    output_options: OutputOptions,
) -> None:
    """Find the patterns that recur in a graph.

    A unit is one member of --start with its paths, and a pattern is counted in units.

    Give --min-count, --min-support or --top. For a first look, try --sort interest --top 20.

    For the patterns that set a group of units apart, give --target or --labels.

    Besides tables, -o writes a page (.html), a picture (.svg, .dot) or OWL classes (.ttl, .owl).
    --format shacl writes shapes that the units without a pattern violate.
    """
    from kgmotif.cli.mine_views import DOCUMENTS, PatternViews
    from kgmotif.cli.output import Result
    from kgmotif.io.rdf.urls import without_secrets
    from kgmotif.patterns.mine import mine as mine_graph

    output = output_options.checked(() if contrast.apply else DOCUMENTS)
    contrast.check_view(view)
    view.check_format(output.format)
    reading.require_one_source(files)
    if search.method is not None and search.method not in METHODS:
        raise unknown_name("mining method", search.method, METHODS)
    check_alpha(search.alpha)
    if output.format is Format.SHACL and not contrast.has_labels:
        query_options, search = _for_shapes(query_options, search)
    # Someone who lacks a start class too first needs the list of classes, which takes reading.
    if contrast.has_labels:
        check_contrast(contrast.target, contrast.labels, search.method)
    elif query_options.start and search.sort is not Order.INTEREST:
        check_threshold(search.min_count, search.min_support, search.top, search.max_patterns)
    query = query_options.query(limits)
    graph = reading.read_graph(files)
    sources = [("--graph", without_secrets(file)) for file in files or []]
    sources = sources or [("--dataset", str(reading.dataset))]
    _check_query(graph, query, " ".join(map(shlex.join, sources)))
    other = contrast.read_other(reading)
    labelled = contrast.keywords(reading.encoding)
    found = mine_graph(graph, query if query.start else None, **labelled, **asdict(search))
    found = replace(found, notes=[str(for_command_line(note)) for note in found.notes])
    if found.why_empty:
        found = replace(found, why_empty=str(for_command_line(found.why_empty)))
    for path in found.paths:
        log.info(f"Path: {path}")
    log.info(found.why_empty or f"{found.headline}.")
    for note in found.notes:
        log.info(note)
    if other is not None:
        matches = found.apply(other)
        log.info(f"{matches}.")
        output.write(Result(frames=lambda: [matches.to_frame()]))
        return
    details = _report_details([source for _, source in sources], search, contrast)
    PatternViews(found, view.show, view.tree, view.units, details).write(output)


def _for_shapes(query: QueryOptions, search: SearchOptions) -> tuple[QueryOptions, SearchOptions]:
    """The options with the defaults of SHACL: any value will do, and nearly all units comply."""
    from kgmotif.render.rdf.shacl import STRONG_SUPPORT

    if search.min_count is None and search.min_support is None:
        search = replace(search, min_support=STRONG_SUPPORT)
    # With one fact in each shape, a violation names what is missing, and is reported once.
    if search.method is None and not query.end and (query.max_depth or query.min_depth) == 1:
        search = replace(search, method="all", max_edges=search.max_edges or 1)
    return replace(query, any_value=bool(query.start)), search


def _report_details(
    sources: list[str], search: SearchOptions, contrast: ContrastOptions
) -> dict[str, object]:
    """What an HTML report says of how it was made, beside the query."""
    is_tested = search.sort is Order.INTEREST or contrast.has_labels
    details = {
        "Graph": [_public_name(source) for source in sources],
        "Target": contrast.target,
        "Labels": contrast.labels and _public_name(contrast.labels),
        "Method": search.method or ("exact" if is_tested else "chunking"),
        "Min count": search.min_count,
        "Min support": search.min_support,
        "Top": search.top,
        "Max edges": search.max_edges,
        "Sorted by": None if contrast.has_labels else search.sort,
        "Alpha": search.alpha if is_tested else None,
    }
    return {name: value for name, value in details.items() if value is not None}


def _public_name(source: str) -> str:
    """A source's name without any folder, password or key, since a report gets passed around.

    >>> _public_name("data/music.ttl"), _public_name("https://me:secret@example.org/sparql?key=1")
    ('music.ttl', 'example.org/sparql')
    """
    if "://" not in source:
        return Path(source).name
    url = urlsplit(source)
    return url.netloc.rpartition("@")[2] + url.path


def _check_query(graph: "Graph", query: Query, sources: str) -> None:
    """Raise an error if a gSpan file is given a query, or another graph is given none."""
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
        n_more = len(table) - len(classes)
        more = f" and {n_more:,} more" if n_more else ""
        raise InputError(
            "Give --start CLASS, whose members become the units. The classes are "
            f"{', '.join(classes) or 'none'}{more}. "
            f"To see how they connect, run: kgmotif inspect {sources}"
        )
