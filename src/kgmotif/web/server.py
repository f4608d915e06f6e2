"""Runs the application in several processes that share a port and a store.

The first process serves too. It starts the others, which end when it does, even by SIGKILL.
"""

import gc
import logging
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import uvicorn
from starlette.types import ASGIApp
from threadpoolctl import threadpool_limits

from kgmotif.compiled import thread_count
from kgmotif.errors import KgmotifError
from kgmotif.live.live import Live
from kgmotif.live.store.files import Inodes, lost_file
from kgmotif.text import printable
from kgmotif.web.security import Access
from kgmotif.web.shown import shared_memory
from kgmotif.web.sockets import BACKLOG, listen, url_of, worker_socket
from kgmotif.web.workers import Worker

_MOST_WORKERS_BY_DEFAULT = 4
_GC_THRESHOLD = 10_000
_SECONDS_TO_FINISH = 10

log = logging.getLogger(__name__)


class _Team(NamedTuple):
    """How many workers there are, and the `shared_memory` that they have in common."""

    size: int
    memory: Any


@dataclass(frozen=True)
class Server:
    """What `kgmotif serve` serves, and to whom.

    Attributes:
        model_file: The model, which is taken up again when the file changes.
        store: Where updates are kept. By default the model's own store, beside its file.
        access: Where it listens, and whom it answers.
    """

    model_file: Path
    store: Path | None
    access: Access

    def run(self, port: int, workers: int | None = None) -> None:
        """Serve until Ctrl-C or SIGTERM. By default there is a worker for each core, up to four."""
        workers = workers or min(thread_count(), _MOST_WORKERS_BY_DEFAULT)
        team = _Team(workers, shared_memory() if workers > 1 else None)
        # uvicorn raises the signal again when it has finished its requests.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        with (
            suppress(KeyboardInterrupt),
            listen(self.access.address, port) as listener,
            Live(self.model_file, self.store) as live,
            self._other_workers(team, listener, live),
        ):
            url = url_of(listener)
            log.info(f"Updates are kept in {live.store.path}.")
            log.info(f"The explorer is at {url}/ and the API's docs are at {url}/docs")
            self._serve(live, listener, team)

    @contextmanager
    def _other_workers(self, team: _Team, listener: socket.socket, live: Live) -> Iterator[None]:
        """Keep the other processes running until the block ends."""

        def is_open() -> bool:
            """uvicorn closes the socket as soon as it begins to shut down."""
            return listener.fileno() >= 0

        with TemporaryDirectory(prefix="kgmotif-metrics-") as folder, ExitStack() as ending:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
            same_store = replace(self, store=live.store.path)
            job = partial(same_store._run_worker, listener, team, live.store.database.inodes)
            for _ in range(team.size - 1):
                ending.callback(Worker(job, is_open).stop)
            yield

    def _run_worker(self, listener: socket.socket, team: _Team, store_files: Inodes) -> None:
        """The life of one of the other processes."""
        # It would make a new store, and acknowledge what the other workers never see.
        lost = lost_file(store_files)
        if lost:
            sys.exit(printable(f"A worker cannot start. {lost} was removed or replaced."))
        try:
            live = Live(self.model_file, self.store)
        except KgmotifError as error:
            sys.exit(printable(f"A worker cannot start. {error}"))
        with live:
            self._serve(live, worker_socket(listener), team)

    def _serve(self, live: Live, listener: socket.socket, team: _Team) -> None:
        """Answer requests in this process."""
        # Not before now, because Prometheus reads its folder's name when it is imported.
        from kgmotif.web.app import create_app

        # Notes on one request's history would come again with every request.
        logging.getLogger("kgmotif.io").setLevel(logging.ERROR)
        logging.getLogger("kgmotif.recommend.requests").setLevel(logging.ERROR)
        logging.getLogger("kgmotif.recommend.unknown_ids").setLevel(logging.ERROR)
        config = _config(create_app(live, self.access, team.memory), team.size)
        # The collector would stop requests to visit the million objects that Numba has made.
        gc.freeze()
        gc.set_threshold(_GC_THRESHOLD)
        with threadpool_limits(1):
            uvicorn.Server(config).run([listener])


def _config(app: ASGIApp, workers: int) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        # It starts none. On Windows, it needs to know in order to share the socket with them.
        workers=workers,
        backlog=BACKLOG,
        log_level="warning",
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
