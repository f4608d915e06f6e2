"""What all routes share: the current model, ids in paths, JSON out, and errors' statuses."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic_core import to_json
from starlette.convertors import PathConvertor, register_url_convertor

from kgmotif.errors import KgmotifError, UnknownIdError
from kgmotif.live.live import Live
from kgmotif.live.snapshot import Snapshot
from kgmotif.live.store import StoreError

Result = TypeVar("Result")


class _Id(PathConvertor):
    """`{user:id}` in a route takes any text, slashes and line breaks included."""

    regex = r"[\s\S]+"


register_url_convertor("id", _Id())


def status_of(error: KgmotifError) -> int:
    """The HTTP status for an error."""
    return {UnknownIdError: 404, StoreError: 503}.get(type(error), 422)


def live_of(request: Request) -> Live:
    """The live model that the application serves."""
    live: Live = request.app.state.live
    return live


async def on_write_thread(request: Request, work: Callable[[], Result]) -> Result:
    """Run a write on a thread kept for writes, so that waiting for a lock holds up no read."""
    limiter: CapacityLimiter = request.app.state.write_threads
    return await to_thread.run_sync(work, limiter=limiter)


async def current_snapshot(request: Request) -> Snapshot:
    """The snapshot to answer with. Any new items and events are taken up off the event loop."""
    live = live_of(request)
    return await run_in_threadpool(live.snapshot) if live.is_behind else live.snapshot()


CurrentSnapshot = Annotated[Snapshot, Depends(current_snapshot)]
"""The model of this request, and its users."""


class Json(Response):
    """An answer in JSON that FastAPI does not check against the route's shape.

    That check would take longer than the answer did, so the tests make it instead.
    """

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return to_json(content, inf_nan_mode="null")
