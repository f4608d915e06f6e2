"""The command that shows what was read."""

from kgmotif.cli.options import (
    DatasetFile,
    GraphFiles,
    InteractionsFile,
    OutputFile,
    OutputFormat,
    read_data,
)
from kgmotif.cli.terminal import aligned
from kgmotif.errors import InputError


def inspect(
    interactions: InteractionsFile = None,
    graph: GraphFiles = None,
    dataset: DatasetFile = None,
    format_: OutputFormat = None,
    output_file: OutputFile = None,
) -> None:
    """Show classes, properties, counts, and how many items reach the graph."""
    from kgmotif.cli.output import Output, Result
    from kgmotif.data.graph import Graph
    from kgmotif.data.summary import summarise

    output = Output(format_, output_file)
    if not (interactions or graph or dataset):
        raise InputError("Give --graph FILE, --interactions FILE or --dataset FILE.")
    data = read_data(interactions, graph, dataset) if interactions or dataset else None
    facts = data.graph if data else Graph.read(*graph or [])
    summary = summarise(facts, data)
    classes, properties = facts.schema.class_table(), facts.schema.property_table()

    def lines() -> list[str]:
        tables = [table for table in (classes, properties) if len(table)]
        return summary.lines() + [
            line for table in tables for line in ["", *aligned(table.columns, table.iter_rows())]
        ]

    record = summary.to_dict() | {
        "classes": classes.to_dicts(),
        "properties": properties.to_dicts(),
    }
    output.write(Result(lambda: [properties], records=lambda: [record], lines=lines))
