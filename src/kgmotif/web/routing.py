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
    return {UnknownIdError: 404, StoreError: 503}.get(type(error), 422)


def live_of(request: Request) -> Live:
    live: Live = request.app.state.live
    return live


async def on_write_thread(request: Request, work: Callable[[], Result]) -> Result:
    """Writes have threads of their own. Waiting for a lock, they would use up those of reads."""
    limiter: CapacityLimiter = request.app.state.write_threads
    return await to_thread.run_sync(work, limiter=limiter)


async def current(request: Request) -> Snapshot:
    live = live_of(request)
    return await run_in_threadpool(live.snapshot) if live.is_behind else live.snapshot()


Current = Annotated[Snapshot, Depends(current)]
"""The model of this request, and its users."""


class Json(Response):
    """A route that returns this skips FastAPI's check of its answer, which would take longer
    than the answer did. The tests check answers against the declared shapes."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return to_json(content, inf_nan_mode="null")
