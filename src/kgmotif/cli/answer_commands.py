"""Commands that answer questions about users and items."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kgmotif.cli.asking_options import ListFlags, ScoreFlags, SeenFlags
from kgmotif.cli.cluster_options import ClusterOptions, parquet_folder
from kgmotif.cli.data_options import DataOptions, describe
from kgmotif.cli.groups import with_groups
from kgmotif.cli.options import ModelFile, ModelOrData, StoreFile, allow_one
from kgmotif.cli.output_options import OutputOptions
from kgmotif.cli.steering_options import FilterFlags, ReweighingFlags, SteeringFlags
from kgmotif.cli.table_options import HistoryFileOptions
from kgmotif.cli.terminal import log
from kgmotif.cli.user_options import HistoryOptions, UserOptions
from kgmotif.errors import InputError

if TYPE_CHECKING:
    from kgmotif.recommend.verbs import Verbs

Reasons = Annotated[bool, typer.Option(help="Leaving them out is faster.")]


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
    reasons: Reasons = True,
    asking: ListFlags,
    steering: SteeringFlags,
    data_options: DataOptions,
    cluster_options: ClusterOptions,
    output_options: OutputOptions,
) -> None:
    """Recommend items, with reasons.

    Say for whom with --user, --history or --all, or else the list is for a new visitor.
    From data, it first fits the default model.
    """
    from kgmotif.cli import views

    options: dict[str, Any] = {"k": k, "candidates": candidates, "reasons": reasons}
    options |= asking.given() | steering.given()
    if cluster_options.scheduler is not None:
        folder = parquet_folder(whom.all_users, output_options)
        if model_file is None or data_options.given().keys() - {"store"}:
            raise InputError("A cluster recommends from a MODEL. Make one with fit --scheduler.")
        with cluster_options.connected(folder) as cluster:
            cluster.recommend(model_file, folder, store=data_options.store, **options)
        return
    past = whom.source(data_options.given())
    ids = whom.ids(data_options.given())
    output = output_options.checked()
    required_ids = [] if asking.unknown in ("skip", "visitor") else ids or []
    with _loaded_or_fitted(model_file, data_options, whom, required_ids) as model:
        if not any(whom.by_flag().values()):
            past = _new_visitor(asking)
        users = model.users if whom.all_users else ids
        batches = model.recommend_batches(users, history=past, **options)
        output.write(views.recommendations(batches, "this history" if past else "a new visitor"))


def _new_visitor(asking: ListFlags) -> list[str]:
    """The history of a command that names nobody."""
    if not asking.cart:
        log.info("This is for a new visitor. To name someone, give --user or --history.")
    return []


def _loaded_or_fitted(
    file: Path | None, data_options: DataOptions, whom: UserOptions, required_ids: list[str]
) -> "AbstractContextManager[Verbs]":
    """The model in the file, or else the default model fitted on the data."""
    from kgmotif.cli.updated_model import updated_model
    from kgmotif.recommend.builtin import Taste
    from kgmotif.recommend.directory import USER_REMEDIES
    from kgmotif.recommend.unknown_ids import naming_the_option

    has_data = data_options.are_given(whom.history_file or whom.user_file)
    if file and has_data:
        raise InputError(
            "Give either a MODEL, or data such as --interactions FILE --items FILE, not both."
        )
    if not file and not has_data:
        raise InputError("Give a MODEL, or data such as --interactions FILE --items FILE.")
    if file:
        return updated_model(file, data_options.store, is_brief=whom.are_few)
    data = data_options.read()
    # A mistyped user should not cost a whole fit.
    with naming_the_option(USER_REMEDIES):
        data.require_users(required_ids)
    describe(data)
    return nullcontext(Taste().fit(data))


@with_groups
def score(
    model_file: ModelFile,
    pairs: Annotated[str, typer.Option(metavar="FILE", help="A table of user,item.")],
    store: StoreFile = None,
    *,
    asking: ScoreFlags,
    steering: ReweighingFlags,
    output_options: OutputOptions,
) -> None:
    """Score pairs of a user and an item, or predict their ratings."""
    from kgmotif.cli.output import Result
    from kgmotif.cli.updated_model import updated_model

    output = output_options.checked()
    with updated_model(model_file, store, is_brief=False) as model:
        scores = model.score(pairs, **asking.given(), **steering.given())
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
    asking: ListFlags,
    steering: SteeringFlags,
    layout: HistoryFileOptions,
    output_options: OutputOptions,
) -> None:
    """Say why an item is recommended, or why not."""
    from kgmotif.cli import views
    from kgmotif.cli.updated_model import updated_model

    allow_one(user=user, history=visitor.history, history_file=visitor.history_file)
    past = visitor.source(layout.given())
    output = output_options.checked()
    if user is None and past is None:
        past = _new_visitor(asking)
    options = asking.given() | steering.given()
    with updated_model(model_file, store, is_brief=True) as model:
        explained = model.explain(user, item, history=past, k=k, **options)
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
    with updated_model(model_file, store, is_brief=True) as model:
        output.write(views.similar(model.similar(item, k=k, **steering.given())))


@with_groups
def audience(
    model_file: ModelFile,
    item: Annotated[
        list[str], typer.Option(metavar="ID", help="The item to find users for. Repeats.")
    ],
    k: Annotated[
        int, typer.Option("-k", metavar="K", ge=1, help="How many users for each item.")
    ] = 10,
    reasons: Reasons = True,
    store: StoreFile = None,
    *,
    asking: SeenFlags,
    output_options: OutputOptions,
) -> None:
    """List the users likeliest to choose an item, with reasons."""
    from kgmotif.cli import views
    from kgmotif.cli.updated_model import updated_model

    output = output_options.checked()
    with updated_model(model_file, store, is_brief=False) as model:
        output.write(views.audience(model.audience(item, k=k, reasons=reasons, **asking.given())))
