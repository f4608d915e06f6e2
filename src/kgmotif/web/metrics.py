"""Prometheus metrics. No label holds text that a client chose."""

import os
import time
from collections.abc import Iterable, Sized
from itertools import product

from fastapi import APIRouter, Request, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    REGISTRY,
    CollectorRegistry,
    Counter,
    Histogram,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kgmotif.data.event_types import EventType
from kgmotif.live.live import Live
from kgmotif.live.records import Event
from kgmotif.web.routing import live_of
from kgmotif.web.shown import ShownLists

_REQUESTS = Histogram(
    "kgmotif_request_seconds",
    "How long requests took.",
    ["route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
)
_RECOMMENDED = {True: "yes", False: "no", None: "unknown"}
_KINDS = ["user", "item"]


def _counter(name: str, text: str, **labels: Iterable[str]) -> Counter:
    """A counter whose series all start at 0, or a rate would miss the first count of each."""
    counter = Counter(name, text, list(labels))
    for values in product(*labels.values()):
        counter.labels(*values)
    return counter


_EVENTS = Counter("kgmotif_events", "Events stored, without retries.")
_UPTAKE = _counter(
    "kgmotif_uptake",
    "Events stored, by whether their user had lately been recommended their item.",
    event=[each.name.lower() for each in EventType],
    recommended=_RECOMMENDED.values(),
)
_LISTS = _counter(
    "kgmotif_lists",
    "Lists given, by whether they had as many items as were asked for.",
    list=["recommendations", "similar"],
    length=["full", "short", "empty"],
)
_UNKNOWN = _counter(
    "kgmotif_unknown_ids",
    "Users and items that a request named, and the model does not know.",
    kind=_KINDS,
    outcome=["refused", "answered", "stored"],
)

router = APIRouter()


class _Exposition(Response):
    media_type = CONTENT_TYPE_LATEST


@router.get("/metrics", response_class=_Exposition, tags=["operations"])
def metrics(request: Request) -> bytes:
    """The model's age, and counts of all workers' requests, lists, unknown ids and events."""
    counts = REGISTRY
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        counts = CollectorRegistry()
        MultiProcessCollector(counts)  # type: ignore[no-untyped-call]
    return generate_latest(_ModelState(live_of(request))) + generate_latest(counts)


def count_list(name: str, rows: Sized, k: int) -> None:
    """Count a list of which `k` items were asked for."""
    if len(rows) >= k:
        length = "full"
    elif rows:
        length = "short"
    else:
        length = "empty"
    _LISTS.labels(name, length).inc()


def count_unknown(kind: str | None, outcome: str, number: int = 1) -> None:
    """Count unknown users or items. Other unknown names, such as a property's, are left out."""
    if kind in _KINDS:
        _UNKNOWN.labels(kind, outcome).inc(number)


def count_events(events: list[Event], shown: ShownLists) -> None:
    """Count events that were stored."""
    _EVENTS.inc(len(events))
    for event in events:
        assert event.type is not None
        recommended = _RECOMMENDED[shown.has(event.user, event.item)]
        _UPTAKE.labels(event.type.name.lower(), recommended).inc()


class _ModelState(Collector):
    """The gauges of the model that this worker has in use."""

    def __init__(self, live: Live) -> None:
        self.live = live

    def collect(self) -> Iterable[GaugeMetricFamily]:
        saved_at, events_end = self.live.model_dates
        now = time.time()
        yield GaugeMetricFamily(
            "kgmotif_model_age_seconds", "Time since the model's file was written.", now - saved_at
        )
        if events_end > 0:
            yield GaugeMetricFamily(
                "kgmotif_model_data_age_seconds",
                "Time since the end of the events that the model was fitted on.",
                now - events_end,
            )
        yield GaugeMetricFamily(
            "kgmotif_model_error",
            "1 while the model's file cannot be taken up, so that an older model answers.",
            self.live.model_error is not None,
        )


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
