"""Prometheus metrics. No label holds text that a client chose."""

import os
import time

from fastapi import APIRouter, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    REGISTRY,
    CollectorRegistry,
    Counter,
    Histogram,
    generate_latest,
)
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_REQUESTS = Histogram(
    "kgmotif_request_seconds",
    "How long requests took.",
    ["route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
)
EVENTS = Counter("kgmotif_events", "Events stored, without retries.")

router = APIRouter()


class _Exposition(Response):
    media_type = CONTENT_TYPE_LATEST


@router.get("/metrics", response_class=_Exposition, tags=["operations"])
def metrics() -> bytes:
    """Requests by route and status, with their times, and events stored. Of all workers."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    shared = CollectorRegistry()
    MultiProcessCollector(shared)  # type: ignore[no-untyped-call]
    return generate_latest(shared)


class Timing:
    """Middleware that times each request."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        start = time.perf_counter()
        status = 500

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self.app(scope, receive, send_and_note)
        finally:
            route = getattr(scope.get("route"), "name", None) or "other"
            _REQUESTS.labels(route, status).observe(time.perf_counter() - start)
