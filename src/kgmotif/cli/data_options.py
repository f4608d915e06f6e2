"""The options that say what to read and how, and reading by them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kgmotif.cli.terminal import log
from kgmotif.errors import InputError

if TYPE_CHECKING:
    from kgmotif.data.dataset import Dataset
    from kgmotif.data.graph import Graph


def _option(flag: str, metavar: str, help_: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help_, rich_help_panel="Data")


InteractionsFile = Annotated[
    Path | None,
    _option("--interactions", "FILE", "Events: user,item and perhaps rating and timestamp."),
]
# Text, because a Path would lose a slash of "http://".
GraphFiles = Annotated[
    list[str] | None,
    _option("--graph", "FILE", "RDF, subject,predicate,object, or a SPARQL endpoint. Repeats."),
]
DatasetFile = Annotated[
    Path | None,
    _option("--dataset", "FILE", "A TOML dataset description, in place of the other data options."),
]
ItemPrefix = Annotated[
    str | None, _option("--item-prefix", "IRI", "What comes before an item's id in its IRI.")
]
ItemLinks = Annotated[Path | None, _option("--item-links", "FILE", "A table of item,iri.")]
Language = Annotated[
    str | None, _option("--language", "TAG", "The language of labels. By default en.")
]
Bins = Annotated[
    int | None,
    _option("--bins", "N", "Ranges for RDF's numbers and dates: by default 10, and 0 for none."),
]
Binning = Annotated[
    str | None, _option("--binning", "NAME", "Where to cut: quantile (the default) or normal.")
]


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def read_graph(files: list[str] | None, dataset: Path | None, **reading: Any) -> "Graph":
    """`reading` holds options of `Graph.read`; those that are None keep their defaults."""
    from kgmotif.data.graph import Graph

    if dataset:
        return read_data(None, files, dataset, **reading).graph
    return Graph.read(*files or [], **given(**reading))


def read_data(
    interactions: Path | None,
    graph: list[str] | None,
    dataset: Path | None,
    item_prefix: str | None = None,
    item_links: Path | None = None,
    **reading: Any,
) -> "Dataset":
    from kgmotif.data.dataset import Dataset

    if (dataset is None) == (interactions is None) or (dataset and graph):
        raise InputError("Give either --interactions FILE with --graph FILE, or --dataset FILE.")
    linking = given(item_prefix=item_prefix, item_links=item_links)
    if dataset:
        if misplaced := given(**reading, **linking):
            raise InputError(f"With --dataset, set {next(iter(misplaced))} in the description.")
        return Dataset.read(dataset)
    facts = read_graph(graph, None, **reading)
    return Dataset.read(interactions=interactions, graph=facts, **linking)


def describe(data: "Dataset") -> None:
    from kgmotif.data.summary import summarise

    for line in summarise(data.graph, data).lines():
        log.info(line)
