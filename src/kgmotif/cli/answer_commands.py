"""Commands that answer questions about users and items."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgmotif.cli.cluster_options import ClusterOptions, parquet_folder
from kgmotif.cli.data_options import DataOptions, describe
from kgmotif.cli.groups import with_groups
from kgmotif.cli.options import (
    AllUsers,
    HistoryFile,
    ModelFile,
    ModelOrData,
    OutputFile,
    OutputFormat,
    PastItems,
    Users,
    history_of,
    require_one,
)
from kgmotif.cli.steering_options import Filters, Steering, Weighting
from kgmotif.errors import InputError

if TYPE_CHECKING:
    from kgmotif.models.base import Model


@with_groups
def recommend(
    model_file: ModelOrData = None,
    user: Users = None,
    history: PastItems = None,
    history_file: HistoryFile = None,
    all_users: AllUsers = False,
    k: Annotated[
        int, typer.Option("-k", metavar="K", ge=1, help="How many items for each user.")
    ] = 10,
    candidates: Annotated[
        str | None, typer.Option(metavar="FILE", help="Choose only from this table's item column.")
    ] = None,
    reasons: Annotated[bool, typer.Option(help="Leaving them out is faster.")] = True,
    *,
    steering: Steering,
    data_options: DataOptions,
    cluster_options: ClusterOptions,
    format_: OutputFormat = None,
    output_file: OutputFile = None,
) -> None:
    """Recommend unseen items, with reasons.

    Say for whom with --user, --history or --all. From data, it first fits the default model.
    """
    from kgmotif.cli import views
    from kgmotif.cli.output import Output

    require_one(user=user, history=history, history_file=history_file, all=all_users)
    if cluster_options.scheduler is not None:
        folder = parquet_folder(all_users, format_, output_file)
        if model_file is None or data_options.given():
            raise InputError("A cluster recommends from a MODEL. Make one with fit --scheduler.")
        with cluster_options.connected(folder) as cluster:
            cluster.recommend(
                model_file, folder, k=k, candidates=candidates, reasons=reasons, **steering.given()
            )
        return
    past = history_of(history, history_file)
    output = Output(format_, output_file)
    model = _loaded_or_fitted(model_file, data_options, user or [])
    users = model.users if all_users else list(dict.fromkeys(user)) if user else None
    batches = model.recommend_batches(
        users, history=past, k=k, candidates=candidates, reasons=reasons, **steering.given()
    )
    output.write(views.recommendations(batches))


def _loaded_or_fitted(file: Path | None, data_options: DataOptions, users: list[str]) -> "Model":
    from kgmotif.models.registry import load
    from kgmotif.models.taste.model import Taste

    if bool(file) == bool(data_options.given()):
        raise InputError(
            "Give either a MODEL, or data such as --interactions FILE --items FILE, not both."
            if file
            else "Give a MODEL, or data such as --interactions FILE --items FILE."
        )
    if file:
        return load(file)
    data = data_options.read()
    # A mistyped user should not cost a whole fit.
    data.users.require("user", users)
    describe(data)
    return Taste().fit(data)


@with_groups
def score(
    model_file: ModelFile,
    pairs: Annotated[str, typer.Option(metavar="FILE", help="A table of user,item.")],
    *,
    steering: Weighting,
    format_: OutputFormat = None,
    output_file: OutputFile = None,
) -> None:
    """Score pairs of a user and an item, or predict their ratings."""
    from kgmotif.cli.output import Output, Result
    from kgmotif.models.registry import load

    output = Output(format_, output_file)
    scores = load(model_file).score(pairs, **steering.given())
    output.write(Result(lambda: [scores]))


@with_groups
def explain(
    model_file: ModelFile,
    item: Annotated[str, typer.Option(metavar="ID", help="The item to explain.")],
    user: Annotated[str | None, typer.Option(metavar="ID", help="A known user.")] = None,
    history: PastItems = None,
    history_file: HistoryFile = None,
    k: Annotated[
        int,
        typer.Option("-k", metavar="K", ge=1, help="Say why not for an item outside the top K."),
    ] = 10,
    *,
    steering: Steering,
    format_: OutputFormat = None,
    output_file: OutputFile = None,
) -> None:
    """Say why an item is recommended, or why not."""
    from kgmotif.cli import views
    from kgmotif.cli.output import Output
    from kgmotif.models.registry import load

    require_one(user=user, history=history, history_file=history_file)
    past = history_of(history, history_file)
    output = Output(format_, output_file)
    explained = load(model_file).explain(user, item, history=past, k=k, **steering.given())
    output.write(views.explanation(explained))


@with_groups
def similar(
    model_file: ModelFile,
    item: Annotated[str, typer.Option(metavar="ID", help="The item to find others like.")],
    k: Annotated[int, typer.Option("-k", metavar="K", ge=1, help="How many items.")] = 10,
    *,
    steering: Filters,
    format_: OutputFormat = None,
    output_file: OutputFile = None,
) -> None:
    """List the items most like one, with the facts that they share."""
    from kgmotif.cli import views
    from kgmotif.cli.output import Output
    from kgmotif.models.registry import load

    output = Output(format_, output_file)
    output.write(views.similar(load(model_file).similar(item, k=k, **steering.given())))
