"""The application: routes, guards, and errors as answers."""

from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError

from kgmotif.errors import KgmotifError, UnknownIdError
from kgmotif.live.live import Live
from kgmotif.live.records import described
from kgmotif.live.store import StoreError
from kgmotif.web import answers, explorer, reads
from kgmotif.web.guard import Access, Guard
from kgmotif.web.questions import MAX_BODY_BYTES
from kgmotif.web.routing import Json

_STATUSES = {UnknownIdError: 404, StoreError: 503}


def create_app(live: Live, access: Access | None = None) -> FastAPI:
    """By default it has no token, and answers only to loopback names."""
    app = FastAPI(
        title="kgmotif",
        version=version("kgmotif"),
        summary="Recommendations with reasons you can check.",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        max_body_size=MAX_BODY_BYTES,
        responses={"4XX": {"model": answers.Problem, "description": "The request is refused."}},
        exception_handlers={KgmotifError: _refused, RequestValidationError: _malformed},
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.live = live
    app.include_router(reads.router)
    app.include_router(explorer.router)
    app.add_middleware(Guard, access=access or Access())
    return app


async def _refused(_: Request, error: KgmotifError) -> Json:
    return Json({"detail": str(error)}, _STATUSES.get(type(error), 422))


async def _malformed(_: Request, error: RequestValidationError) -> Json:
    return Json({"detail": described(error.errors())}, 422)
