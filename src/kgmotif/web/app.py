"""The application: routes, guards, and errors as answers."""

import json
import logging
import re
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from typing import Any

from anyio import CapacityLimiter
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from kgmotif.errors import KgmotifError, UnknownIdError
from kgmotif.live.live import Live
from kgmotif.live.records import validation_message
from kgmotif.live.store import StoreError
from kgmotif.web import explorer, metrics, openapi_ui, reads, responses, writes
from kgmotif.web.routing import Json, status_of
from kgmotif.web.security import Access, Guard
from kgmotif.web.shown import ShownLists

_SECONDS_BETWEEN_REFRESHES = 0.05
_SECONDS_BETWEEN_STORE_CHECKS = 0.25
_WRITE_THREADS = 40
_HEALTH_THREADS = 4
# An audience takes a pass over all users, so others wait their turn and hold no thread.
_AUDIENCE_THREADS = 1

log = logging.getLogger(__name__)


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """The schema, in which a `ReasonDict` is called a Reason, as in the docs."""
        if self.openapi_schema is None:
            text = re.sub(r'(?<=[a-z])Dict"', '"', json.dumps(super().openapi()))
            self.openapi_schema = json.loads(text)
        return self.openapi_schema


def create_app(live: Live, access: Access | None = None, shared_memory: Any = None) -> FastAPI:
    """The application for a live model. By default it has no token, and answers only locally.

    Args:
        shared_memory: For the `ShownLists` of a server with several workers.
    """
    app = _Api(
        title="kgmotif",
        version=version("kgmotif"),
        summary="Recommendations with reasons you can check.",
        lifespan=_watching,
        openapi_url=None,
        redirect_slashes=False,
        responses={"4XX": {"model": responses.Problem, "description": "The request is refused."}},
        exception_handlers={
            KgmotifError: _refused,
            RequestValidationError: _malformed,
            404: _no_route,
            405: _not_allowed,
        },
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.live = live
    app.state.shown = ShownLists(live.store, shared_memory)
    app.state.write_threads = CapacityLimiter(_WRITE_THREADS)
    app.state.health_threads = CapacityLimiter(_HEALTH_THREADS)
    app.state.audience_threads = CapacityLimiter(_AUDIENCE_THREADS)
    app.state.last_store_error = None
    for routes in (reads, writes, metrics, openapi_ui, explorer):
        app.include_router(routes.router)
    app.mount("/docs/assets", openapi_ui.assets, "api_docs_assets")
    app.add_middleware(Guard, access=access or Access())
    app.add_middleware(metrics.Timing)
    return app


@asynccontextmanager
async def _watching(app: FastAPI) -> AsyncIterator[None]:
    """While the application runs, threads take up updates and model files, and check the store."""
    live: Live = app.state.live
    is_over = threading.Event()

    def repeat(job: Callable[[], object], seconds: float) -> None:
        last_problem = None
        while not is_over.is_set():
            try:
                job()
            except StoreError as error:
                _log_once(app, error)
            except Exception as error:  # It may pass, and nothing else would look again.
                if str(error) != last_problem:
                    log.exception(f"Cannot take up updates: {error}")
                last_problem = str(error)
            is_over.wait(seconds)

    jobs = [
        (live.refresh, _SECONDS_BETWEEN_REFRESHES),
        (partial(live.store.check, may_take_long=True), _SECONDS_BETWEEN_STORE_CHECKS),
        (app.state.shown.forget_deleted, _SECONDS_BETWEEN_STORE_CHECKS),
    ]
    watchers = [threading.Thread(target=repeat, args=job, daemon=True) for job in jobs]
    for watcher in watchers:
        watcher.start()
    yield
    is_over.set()
    for watcher in watchers:
        watcher.join()


def _log_once(app: FastAPI, error: StoreError) -> None:
    """Log an error of the store, unless it is the last one again or the database has logged it."""
    is_logged = app.state.live.store.database.fault is not None
    if not is_logged and str(error) != app.state.last_store_error:
        log.error(str(error))
    app.state.last_store_error = str(error)


async def _refused(request: Request, error: KgmotifError) -> Json:
    if isinstance(error, StoreError):
        _log_once(request.app, error)
    if isinstance(error, UnknownIdError):
        metrics.count_unknown(error.kind, "refused")
    return Json({"detail": str(error)}, status_of(error))


async def _malformed(_: Request, error: RequestValidationError) -> Json:
    if isinstance(error.body, bytes):
        return Json({"detail": "Send JSON, with 'Content-Type: application/json'."}, 415)
    return Json({"detail": validation_message(error.errors())}, 422)


async def _no_route(request: Request, _: HTTPException) -> Response:
    """The answer 404: a page for a browser, and JSON for any other client."""
    if redirect := _without_last_slash(request):
        return redirect
    path = request.scope["path"]
    if "text/html" in request.headers.get("accept", ""):
        return explorer.unknown_page(path.removeprefix("/"))
    return Json({"detail": f"There is nothing at {path!r}. /docs lists the routes."}, 404)


async def _not_allowed(request: Request, error: HTTPException) -> Response:
    """The answer 405, with all of a path's methods. Starlette names only its first route's."""
    methods = request.app.openapi()["paths"].get(request.scope["path"])
    headers = {"allow": ", ".join(methods).upper()} if methods else error.headers
    return _without_last_slash(request) or Json({"detail": error.detail}, 405, headers)


def _without_last_slash(request: Request) -> Response | None:
    """The way from a path that ends in a slash to the same without it.

    It is relative, so it holds behind a proxy, which Starlette's own would not. A deletion is not
    sent on, since the slash may belong to an id.
    """
    path: str = request.scope["raw_path"].decode("latin-1")
    name = path.removesuffix("/").rpartition("/")[2]
    if not path.endswith("/") or not name or request.method == "DELETE":
        return None
    query = request.scope["query_string"].decode("latin-1")
    return RedirectResponse(f"../{name}?{query}" if query else f"../{name}")
