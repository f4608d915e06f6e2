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

import uvicorn
from starlette.types import ASGIApp
from threadpoolctl import threadpool_limits

from kgmotif.compiled import thread_count
from kgmotif.errors import InputError, KgmotifError
from kgmotif.live.live import Live
from kgmotif.live.store.files import Inodes, lost_file
from kgmotif.text import printable
from kgmotif.web.security import Access
from kgmotif.web.workers import Worker

_MOST_WORKERS_BY_DEFAULT = 4
_OBJECTS_A_COLLECTION = 10_000
_BACKLOG = 2048
_SECONDS_TO_FINISH = 10
# On one socket, a single worker can accept a client's whole pool of connections.
_DEALS_OUT_CONNECTIONS = sys.platform == "linux"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Server:
    """Without a `store`, updates are kept in the model's own, which is beside its file."""

    model_file: Path
    store: Path | None
    access: Access

    def run(self, port: int, workers: int | None = None) -> None:
        """Until Ctrl-C or SIGTERM. By default there is a worker for each core, up to four."""
        workers = workers or min(thread_count(), _MOST_WORKERS_BY_DEFAULT)
        # uvicorn raises the signal again when it has finished its requests.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        with (
            suppress(KeyboardInterrupt),
            _listening(self.access.address, port) as listener,
            Live(self.model_file, self.store) as live,
            self._others(workers, listener, live),
        ):
            host, port = listener.getsockname()[:2]
            url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
            log.info(f"Updates are kept in {live.store.path}.")
            log.info(f"The explorer is at {url}/ and the API's docs are at {url}/docs")
            self._serve(live, listener, workers)

    @contextmanager
    def _others(self, workers: int, listener: socket.socket, live: Live) -> Iterator[None]:
        def is_open() -> bool:
            """uvicorn closes the socket as soon as it begins to shut down."""
            return listener.fileno() >= 0

        with TemporaryDirectory(prefix="kgmotif-metrics-") as folder, ExitStack() as ending:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
            same_store = replace(self, store=live.store.path)
            job = partial(same_store._follow, listener, workers, live.store.database.inodes)
            for _ in range(workers - 1):
                ending.callback(Worker(job, is_open).stop)
            yield

    def _follow(self, listener: socket.socket, workers: int, store_files: Inodes) -> None:
        # It would make a new store, and acknowledge what the other workers never see.
        if lost := lost_file(store_files):
            sys.exit(printable(f"A worker cannot start. {lost} was removed or replaced."))
        try:
            live = Live(self.model_file, self.store)
        except KgmotifError as error:
            sys.exit(printable(f"A worker cannot start. {error}"))
        with live:
            self._serve(live, _beside(listener) if _DEALS_OUT_CONNECTIONS else listener, workers)

    def _serve(self, live: Live, listener: socket.socket, workers: int) -> None:
        # Not before now, because Prometheus reads its folder's name when it is imported.
        from kgmotif.web.app import create_app

        # Notes on one request's history would come again with every request.
        logging.getLogger("kgmotif.io").setLevel(logging.ERROR)
        logging.getLogger("kgmotif.recommend.requests").setLevel(logging.ERROR)
        config = _config(create_app(live, self.access), workers)
        # The collector would stop requests to visit the million objects that Numba has made.
        gc.freeze()
        gc.set_threshold(_OBJECTS_A_COLLECTION)
        with threadpool_limits(1):
            uvicorn.Server(config).run([listener])


def _config(app: ASGIApp, workers: int) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        # It starts none. On Windows, it needs to know in order to share the socket with them.
        workers=workers,
        backlog=_BACKLOG,
        log_level="warning",
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )


def _listening(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise InputError(
            f"Cannot listen: {error.strerror}. Try another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if _DEALS_OUT_CONNECTIONS:
        # Only after binding, so that a port which another server has is refused.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    return listener


def _beside(listener: socket.socket) -> socket.socket:
    """A socket on the same port. Linux deals new connections out among them."""
    with listener:
        place, family = listener.getsockname(), listener.family
    own = socket.create_server(place, family=family, backlog=_BACKLOG, reuse_port=True)
    own.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return own
