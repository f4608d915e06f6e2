"""Commands that train models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgmotif.cli.data_options import (
    Binning,
    Bins,
    DatasetFile,
    GraphFiles,
    InteractionsFile,
    ItemLinks,
    ItemPrefix,
    Language,
    read_data,
)
from kgmotif.cli.options import (
    OutputFile,
    OutputFormat,
    Seed,
)
from kgmotif.cli.terminal import log
from kgmotif.errors import InputError
from kgmotif.files import check_writable

if TYPE_CHECKING:
    from kgmotif.data.dataset import Dataset

_MODELS = "taste, popularity, item-knn or ease"
_NEXT_STEPS = """\
On your own data, with two CSV files:
  events.csv  user,item[,rating][,timestamp]
  facts.csv   subject,predicate,object

  kgmotif fit --interactions events.csv --graph facts.csv -o model.kgm
  kgmotif recommend model.kgm --user USER"""


def demo(seed: Seed = 0) -> None:
    """Run the whole job on the built-in example, offline."""
    from kgmotif.cli import views
    from kgmotif.cli.output import Output, show
    from kgmotif.example.films import example_dataset
    from kgmotif.models.taste.model import Taste

    data = example_dataset(seed=seed)
    show([f"{len(data.items)} well-known films and {len(data.users)} simulated viewers."])
    log.info("Mining and training. The first run also compiles, which takes longer.")
    model, viewer, screen = Taste(seed=seed).fit(data), "viewer-1", Output(None, None)
    show([""])
    screen.write(views.profiles(model.profiles([viewer])))
    screen.write(views.recommendations([model.recommend(viewer, k=5)]))
    show(_NEXT_STEPS.splitlines())


def fit(
    model_file: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    model: Annotated[str, typer.Option(metavar="NAME", help=f"{_MODELS}.")] = "taste",
    seed: Seed = 0,
    interactions: InteractionsFile = None,
    graph: GraphFiles = None,
    dataset: DatasetFile = None,
    item_prefix: ItemPrefix = None,
    item_links: ItemLinks = None,
    language: Language = None,
    bins: Bins = None,
    binning: Binning = None,
) -> None:
    """Train a model and save it as one file."""
    from kgmotif.models.registry import model_named

    check_writable(model_file)
    if model_file.resolve() in [
        path.resolve() for path in (interactions, dataset, *map(Path, graph or [])) if path
    ]:
        raise InputError(f"{model_file} is also an input. Give the model a name of its own.")
    untrained = model_named(model, seed=seed)
    data = read_data(
        interactions,
        graph,
        dataset,
        item_prefix,
        item_links,
        language=language,
        bins=bins,
        binning=binning,
    )
    _describe(data)
    untrained.fit(data).save(model_file)
    log.info(f"Saved {model_file}.")


def evaluate(
    context: typer.Context,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME...", help=f"{_MODELS}. By default, taste.")
    ] = None,
    k: Annotated[
        list[int] | None, typer.Option("-k", min=1, help="A cut-off. By default 5, 10 and 20.")
    ] = None,
    negatives: Annotated[int, typer.Option(min=1, help="Rivals in the sampled ranking.")] = 99,
    ties: Annotated[
        str, typer.Option(help="Events with equal times: keep, shuffle or auto.")
    ] = "auto",
    seed: Seed = 0,
    interactions: InteractionsFile = None,
    graph: GraphFiles = None,
    dataset: DatasetFile = None,
    item_prefix: ItemPrefix = None,
    item_links: ItemLinks = None,
    language: Language = None,
    bins: Bins = None,
    binning: Binning = None,
    format_: OutputFormat = None,
    output_file: OutputFile = None,
) -> None:
    """Compare models on each user's last event."""
    from kgmotif.cli import views
    from kgmotif.cli.output import Output
    from kgmotif.evaluation import comparison
    from kgmotif.models.registry import model_named

    output = Output(format_, output_file)
    names = dict.fromkeys(",".join([*(model or []), *context.args] or ["taste"]).split(","))
    models = [model_named(name, seed=seed) for name in names]
    data = read_data(
        interactions,
        graph,
        dataset,
        item_prefix,
        item_links,
        language=language,
        bins=bins,
        binning=binning,
    )
    _describe(data)
    table = comparison.evaluate(
        data, models, ks=k or comparison.CUT_OFFS, negatives=negatives, ties=ties, seed=seed
    )
    output.write(views.comparison(table))


def _describe(data: "Dataset") -> None:
    from kgmotif.data.summary import summarise

    for line in summarise(data.graph, data).lines():
        log.info(line)
