"""The command that serves a model over HTTP."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgmotif.cli.options import ModelFile
from kgmotif.extras import require_extra
from kgmotif.files import guarding_inputs

if TYPE_CHECKING:
    from kgmotif.recommend.model import Model

Port = Annotated[
    int, typer.Option(ge=0, le=65535, metavar="N", help="The port; 0 takes any free one.")
]
DEFAULT_PORT = 8000


def serve(
    model_file: ModelFile,
    port: Port = DEFAULT_PORT,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="Where to listen. Beyond loopback, it needs a token."),
    ] = "127.0.0.1",
    token_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Holds a token that clients must send. Or set KGMOTIF_TOKEN."
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name to answer to, such as a proxy's. Repeats."),
    ] = None,
    store: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where to keep updates. By default MODEL.sqlite."),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(ge=1, le=256, metavar="N", help="Processes. By default one a core, up to 4."),
    ] = None,
) -> None:
    """Serve a model: an HTTP API that takes live updates, and the explorer."""
    require_extra("serve", "Serving")
    from kgmotif.web.security import Access
    from kgmotif.web.server import Server

    token = token_file.read_text("latin-1") if token_file else os.environ.get("KGMOTIF_TOKEN")
    access = Access(host, token and token.strip(), tuple(allow_host or ()))
    Server(model_file, store, access).run(port, workers)


def serve_briefly(model: "Model", port: int) -> None:
    """Serve a model from a temporary folder, so that nothing that is posted is kept."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="kgmotif-demo-") as folder:
        model_file = Path(folder, "demo.kgm")
        # Apart from the command's own guard, under which a file cannot be written and then read.
        with guarding_inputs():
            model.save(model_file)
        serve(model_file, port=port, workers=1)
