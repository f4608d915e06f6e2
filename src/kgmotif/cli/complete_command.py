"""The command that ranks the facts that a graph is likely to lack."""

from typing import Annotated

import typer

from kgmotif.cli.data_options import GraphOptions
from kgmotif.cli.groups import with_groups
from kgmotif.cli.output_options import OutputOptions
from kgmotif.cli.rules_command import GraphFiles
from kgmotif.sources import TableSource


@with_groups
def complete(
    files: GraphFiles = None,
    *,
    queries: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="A table of subject,predicate,object with one end empty."
        ),
    ] = None,
    k: Annotated[
        int | None,
        typer.Option(
            "-k",
            metavar="N",
            ge=1,
            help="Answers to each query, by default 10; or facts in all, 20.",
        ),
    ] = None,
    reading: GraphOptions,
    output_options: OutputOptions,
) -> None:
    """Rank the facts that a graph is likely to lack, each with its rule and evidence.

    Without --queries, it lists the likeliest missing facts of the whole graph.
    """
    from kgmotif.cli.rule_views import completion_result
    from kgmotif.patterns.rules.completion import Completion

    output = output_options.checked()
    reading.require_one_source(files)
    table = None if queries is None else TableSource(queries, encoding=reading.encoding)
    output.write(completion_result(Completion(reading.read_graph(files), table, k)))
