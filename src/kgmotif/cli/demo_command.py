"""The command that runs a built-in example."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgmotif.cli.options import Seed, allow_one
from kgmotif.cli.serve_command import DEFAULT_PORT, Port, serve_briefly
from kgmotif.cli.terminal import log
from kgmotif.errors import InputError
from kgmotif.extras import require_extra

if TYPE_CHECKING:
    from kgmotif.data.dataset import Dataset
    from kgmotif.recommend.builtin import Taste

_AFTER_FILMS = """\
On your own data, with two CSV files:
  events.csv     user,item[,rating][,timestamp]
  catalogue.csv  a row for each item, with its id, its title and any other columns

  kgmotif recommend --interactions events.csv --items catalogue.csv --user USER
  kgmotif fit --interactions events.csv --items catalogue.csv -o model.kgm

For repeat purchases, carts and trends: kgmotif demo shop"""

_AFTER_SHOP = """\
The same from a file. Your own export of order lines can take its place:

  kgmotif demo shop --export orders.csv
  kgmotif fit --interactions orders.csv --items orders.csv --missing-ids POST -o shop.kgm
  kgmotif recommend shop.kgm --all --horizon later -o lists.csv"""


class Example(StrEnum):
    """The built-in examples."""

    FILMS = "films"
    SHOP = "shop"


def demo(
    example: Annotated[
        Example, typer.Argument(metavar="EXAMPLE", help="films or shop.", case_sensitive=False)
    ] = Example.FILMS,
    export: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Only write the shop's orders, as to orders.csv."),
    ] = None,
    seed: Seed = 0,
    serve: Annotated[
        bool, typer.Option("--serve", help="Then show the explorer at --port.")
    ] = False,
    port: Port = DEFAULT_PORT,
) -> None:
    """Mine, train and recommend on a built-in example, offline."""
    allow_one(export=export, serve=serve)
    if export is not None:
        if example is not Example.SHOP:
            raise InputError("Only the shop has an export: kgmotif demo shop --export FILE.")
        _export_shop(export, seed)
        return
    if serve:
        require_extra("serve", "Serving")
    model = _show_shop(seed) if example is Example.SHOP else _show_films(seed)
    if serve:
        serve_briefly(model, port)


def _show_films(seed: int) -> "Taste":
    from kgmotif.cli import views
    from kgmotif.cli.output import Output, show
    from kgmotif.example.films import example_dataset

    data = example_dataset(seed=seed)
    show([f"{len(data.items)} well-known films and {len(data.users)} simulated viewers."])
    model = _fitted(data, seed)
    viewer = "viewer-1"
    screen = Output(None, None)
    show([""])
    screen.write(views.profiles(model.profiles([viewer])))
    screen.write(views.recommendations([model.recommend(viewer, k=5)]))
    show(_AFTER_FILMS.splitlines())
    return model


def _show_shop(seed: int) -> "Taste":
    from kgmotif.cli import views
    from kgmotif.cli.output import Output, show
    from kgmotif.data.dataset import Dataset
    from kgmotif.example.shop import POSTAGE, simulate_shop

    shop = simulate_shop(seed=seed)
    show([f"A simulated shop: {len(shop.customers)} customers, {len(shop.export):,} order lines."])
    lines = shop.export.filter(shop.export["SKU"] != POSTAGE).drop_nulls("Customer ID")
    model = _fitted(Dataset.read(interactions=lines, items=lines), seed)
    customer = "C1001"
    shelves = {
        "Something new": model.recommend(customer, k=2, horizon="later"),
        "Buy again": model.recommend(customer, k=2, horizon="later", seen="only"),
        "With a Blue Stripe Teapot in the cart": model.recommend(cart=["TE-06"], k=2),
        "Selling now": model.recommend(history=[], k=3),
    }
    show([""])
    for heading, shelf in shelves.items():
        show([heading, "-" * len(heading)])
        Output(None, None).write(views.recommendations([shelf], "a new visitor"))
    show(_AFTER_SHOP.splitlines())
    return model


def _fitted(data: "Dataset", seed: int) -> "Taste":
    from kgmotif.cli.compiling_ahead import compiling_reasons
    from kgmotif.recommend.builtin import Taste

    log.info("Mining and training. The first run also compiles, which takes longer.")
    with compiling_reasons():
        return Taste(seed=seed).fit(data)


def _export_shop(file: Path, seed: int) -> None:
    from kgmotif.cli.output import Output, Result
    from kgmotif.example.shop import simulate_shop

    # The usual name for the file is also a likely name for someone's real export.
    if file.is_file():
        raise InputError(f"{file} exists, and is kept. Name a new file.")
    output = Output(None, file)
    export = simulate_shop(seed=seed).export
    output.write(Result(lambda: [export]))
    log.info(f"Wrote {len(export):,} simulated order lines to {file}.")
