"""The application: routes, guards, and errors as answers."""

import logging
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from kgmotif.errors import KgmotifError
from kgmotif.live.live import Live
from kgmotif.live.records import described
from kgmotif.web import answers, explorer, manual, metrics, reads, writes
from kgmotif.web.guard import Access, Guard
from kgmotif.web.routing import Json, status_of

_SECONDS_BETWEEN_LOOKS = 0.05

log = logging.getLogger(__name__)


def create_app(live: Live, access: Access | None = None) -> FastAPI:
    """By default it has no token, and answers only to loopback names."""
    app = FastAPI(
        title="kgmotif",
        version=version("kgmotif"),
        summary="Recommendations with reasons you can check.",
        lifespan=_watching,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": {"model": answers.Problem, "description": "The request is refused."}},
        exception_handlers={
            KgmotifError: _refused,
            RequestValidationError: _malformed,
            405: _not_allowed,
        },
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.live = live
    for routes in (reads, writes, metrics, manual, explorer):
        app.include_router(routes.router)
    app.mount("/docs/assets", manual.assets, "api_docs_assets")
    app.add_middleware(Guard, access=access or Access())
    app.add_middleware(metrics.Timing)
    return app


@asynccontextmanager
async def _watching(app: FastAPI) -> AsyncIterator[None]:
    """New items and model files are prepared on a thread, while the old ones serve."""
    is_over = threading.Event()

    def watch() -> None:
        last_problem = None
        while not is_over.wait(_SECONDS_BETWEEN_LOOKS):
            try:
                app.state.live.refresh()
            except Exception as error:  # It may pass, and nothing else would look again.
                if str(error) != last_problem:
                    log.exception(f"Cannot take up new items: {error}")
                last_problem = str(error)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    yield
    is_over.set()
    watcher.join()


async def _refused(_: Request, error: KgmotifError) -> Json:
    return Json({"detail": str(error)}, status_of(error))


async def _malformed(_: Request, error: RequestValidationError) -> Json:
    if isinstance(error.body, bytes):
        return Json({"detail": "Send JSON, with 'Content-Type: application/json'."}, 415)
    return Json({"detail": described(error.errors())}, 422)


async def _not_allowed(request: Request, error: HTTPException) -> Json:
    """Starlette names the methods of only the first route at a path."""
    methods = ", ".join(request.app.openapi()["paths"].get(request.scope["path"], [])).upper()
    return Json({"detail": error.detail}, 405, {"allow": methods} if methods else error.headers)
