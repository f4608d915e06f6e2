"""The command that serves a model over HTTP."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgmotif.cli.options import ModelFile

if TYPE_CHECKING:
    from kgmotif.models.base import Model

Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")]
DEFAULT_PORT = 8000


def serve(model_file: ModelFile, port: Port = DEFAULT_PORT) -> None:
    """Serve a model: an HTTP API that takes live updates, and the explorer."""
    import uvicorn

    from kgmotif.live.live import Live
    from kgmotif.web.app import create_app

    with Live(Path(model_file)) as live:
        uvicorn.run(create_app(live), port=port)


def serve_briefly(model: "Model", port: int) -> None:
    """Nothing that is posted is kept."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        model.save(model_file := Path(folder, "demo.kgm"))
        serve(model_file, port=port)
