"""The command that lists a graph's rules, and the units that break them."""

from typing import Annotated

import typer

from kgmotif.advice import for_command_line
from kgmotif.cli.data_options import GraphOptions
from kgmotif.cli.groups import with_groups
from kgmotif.cli.options import options_in
from kgmotif.cli.output_options import OUTPUT_PANEL, OutputOptions
from kgmotif.cli.terminal import log

_search = options_in("Search")
_view = options_in(OUTPUT_PANEL)
_FOR_MORE = ". For more, raise --top. For repeats and weaker ones, give --method all."

GraphFiles = Annotated[
    list[str] | None,
    typer.Argument(metavar="FILE", help="RDF, a table of triples or a SPARQL endpoint."),
]


@with_groups
def rules(
    files: GraphFiles = None,
    *,
    top: Annotated[
        int | None, _search("K", "The most rules, by default 20; or outliers, 100.", ge=1)
    ] = None,
    method: Annotated[
        str, _search("NAME", "interesting (beyond chance, and no repeats), or all.")
    ] = "interesting",
    min_support: Annotated[
        int | None,
        _search(
            "N", "The fewest cases that bear a rule out. By default it grows with the graph.", ge=2
        ),
    ] = None,
    min_confidence: Annotated[
        float | None,
        _search("SHARE", "The lowest share of cases that do. By default 0.5; for outliers, 0.9."),
    ] = None,
    max_length: Annotated[int, _search("N", "The most edges in a pattern, up to 3.")] = 3,
    properties: Annotated[
        list[str] | None, _search("NAME", "Only rules that conclude this. Repeats.", "--property")
    ] = None,
    reading: GraphOptions,
    outliers: Annotated[
        bool, _view(None, "List the units that break strong rules instead.", "--outliers")
    ] = False,
    output_options: OutputOptions,
) -> None:
    """Find the rules that a graph follows, and the likely errors that break them.

    A rule is a pattern and one more edge, such as: people whose spouse is a citizen of X are
    citizens of X.

    Besides tables, -o writes a page (.html), with drawings and each rule's exceptions.
    """
    from kgmotif.cli.rule_views import DOCUMENTS, outliers_result, rules_result
    from kgmotif.mining.rules.strong import MIN_CONFIDENCE
    from kgmotif.patterns.rules import listing

    output = output_options.checked(() if outliers else DOCUMENTS)
    reading.require_one_source(files)
    if min_confidence is None:
        min_confidence = listing.STRONG_CONFIDENCE if outliers else MIN_CONFIDENCE
    found = listing.rules(
        reading.read_graph(files),
        top=None if outliers else top,
        method=method,
        min_support=min_support,
        min_confidence=min_confidence,
        max_length=max_length,
        properties=properties or (),
    )
    if found.why_empty:
        log.info(for_command_line(found.why_empty))
    if outliers:
        output.write(outliers_result(found, top or listing.USUAL_OUTLIERS, min_confidence))
    else:
        if len(found):
            is_whole = len(found) == len(found.found)
            log.info(f"{found.headline}{'.' if is_whole else _FOR_MORE}")
        output.write(rules_result(found))
