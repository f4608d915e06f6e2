"""Commands that answer questions about users and items."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kgmotif.cli.cluster_options import ClusterOptions, parquet_folder
from kgmotif.cli.data_options import DataOptions, describe
from kgmotif.cli.groups import with_groups
from kgmotif.cli.options import ModelFile, ModelOrData, StoreFile, require_one
from kgmotif.cli.output_options import OutputOptions
from kgmotif.cli.steering_options import FilterFlags, ReweighingFlags, SteeringFlags
from kgmotif.cli.table_options import HistoryFileOptions
from kgmotif.cli.user_options import HistoryOptions, UserOptions
from kgmotif.errors import InputError

if TYPE_CHECKING:
    from kgmotif.cli.updated_model import UpdatedModel


@with_groups
def recommend(
    model_file: ModelOrData = None,
    *,
    whom: UserOptions,
    k: Annotated[
        int, typer.Option("-k", metavar="K", ge=1, help="How many items for each user.")
    ] = 10,
    candidates: Annotated[
        str | None, typer.Option(metavar="FILE", help="Choose only from this table's item column.")
    ] = None,
    reasons: Annotated[bool, typer.Option(help="Leaving them out is faster.")] = True,
    steering: SteeringFlags,
    data_options: DataOptions,
    cluster_options: ClusterOptions,
    output_options: OutputOptions,
) -> None:
    """Recommend unseen items, with reasons.

    Say for whom with --user, --history or --all. From data, it first fits the default model.
    """
    from kgmotif.cli import views

    options = {"k": k, "candidates": candidates, "reasons": reasons, **steering.given()}
    if cluster_options.scheduler is not None:
        folder = parquet_folder(whom.all_users, output_options)
        if model_file is None or data_options.given().keys() - {"store"}:
            raise InputError("A cluster recommends from a MODEL. Make one with fit --scheduler.")
        with cluster_options.connected(folder) as cluster:
            cluster.recommend(model_file, folder, store=data_options.store, **options)
        return
    past = whom.source(data_options.given())
    output = output_options.checked()
    with _loaded_or_fitted(model_file, data_options, whom) as now:
        distinct_users = list(dict.fromkeys(whom.user or []))
        users = now.chosen(distinct_users, whom.all_users)
        batches = now.model.recommend_batches(users, history=past, **options)
        output.write(views.recommendations(batches))


def _loaded_or_fitted(
    file: Path | None, data_options: DataOptions, whom: UserOptions
) -> "AbstractContextManager[UpdatedModel]":
    """The model in the file, or else the default model fitted on the data."""
    from kgmotif.cli.updated_model import UpdatedModel, updated_model
    from kgmotif.recommend.builtin import Taste

    has_data = data_options.are_given(whom.history_file)
    if file and has_data:
        raise InputError(
            "Give either a MODEL, or data such as --interactions FILE --items FILE, not both."
        )
    if not file and not has_data:
        raise InputError("Give a MODEL, or data such as --interactions FILE --items FILE.")
    if file:
        return updated_model(file, data_options.store)
    data = data_options.read()
    # A mistyped user should not cost a whole fit.
    data.require_users(whom.user or [])
    describe(data)
    return nullcontext(UpdatedModel(Taste().fit(data)))


@with_groups
def score(
    model_file: ModelFile,
    pairs: Annotated[str, typer.Option(metavar="FILE", help="A table of user,item.")],
    store: StoreFile = None,
    *,
    steering: ReweighingFlags,
    output_options: OutputOptions,
) -> None:
    """Score pairs of a user and an item, or predict their ratings."""
    from kgmotif.cli.output import Result
    from kgmotif.cli.updated_model import updated_model

    output = output_options.checked()
    options: Any = steering.given()
    with updated_model(model_file, store) as now:
        scores = (now.snapshot or now.model).score(pairs, **options)
    output.write(Result(lambda: [scores]))


@with_groups
def explain(
    model_file: ModelFile,
    item: Annotated[str, typer.Option(metavar="ID", help="The item to explain.")],
    user: Annotated[str | None, typer.Option(metavar="ID", help="A known user.")] = None,
    *,
    visitor: HistoryOptions,
    k: Annotated[
        int,
        typer.Option("-k", metavar="K", ge=1, help="Say why not for an item outside the top K."),
    ] = 10,
    store: StoreFile = None,
    steering: SteeringFlags,
    layout: HistoryFileOptions,
    output_options: OutputOptions,
) -> None:
    """Say why an item is recommended, or why not."""
    from kgmotif.cli import views
    from kgmotif.cli.updated_model import updated_model

    require_one(user=user, history=visitor.history, history_file=visitor.history_file)
    past = visitor.source(layout.given())
    output = output_options.checked()
    with updated_model(model_file, store) as now:
        person = now.person(user) if user else None
        explained = now.model.explain(person, item, history=past, k=k, **steering.given())
    output.write(views.explanation(explained))


@with_groups
def similar(
    model_file: ModelFile,
    item: Annotated[str, typer.Option(metavar="ID", help="The item to find others like.")],
    k: Annotated[int, typer.Option("-k", metavar="K", ge=1, help="How many items.")] = 10,
    store: StoreFile = None,
    *,
    steering: FilterFlags,
    output_options: OutputOptions,
) -> None:
    """List the items most like one, with the facts that they share."""
    from kgmotif.cli import views
    from kgmotif.cli.updated_model import updated_model

    output = output_options.checked()
    with updated_model(model_file, store) as now:
        output.write(views.similar(now.model.similar(item, k=k, **steering.given())))
