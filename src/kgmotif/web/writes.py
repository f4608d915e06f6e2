"""The routes that change the store. What they acknowledge is on disk."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Query, Request
from pydantic import FailFast

from kgmotif import schemas
from kgmotif.live.records import Event, Item, Text
from kgmotif.web import metrics, responses
from kgmotif.web.requests import MAX_BATCH
from kgmotif.web.routing import Json, live_of, on_write_thread

_WAIT = "With false, answer once they are on disk. They can be recommended a moment later."
_WAIT_TO_RETIRE = "With false, answer once it is on disk. The item leaves the lists a moment later."

router = APIRouter(
    prefix="/api",
    tags=["updates"],
    responses={503: {"model": responses.Problem, "description": "The store cannot be written."}},
)


@router.post("/events", response_model=schemas.EventsReceiptDict)
async def add_events(
    events: Annotated[list[Event], FailFast(), Body(max_length=MAX_BATCH)],
    request: Request,
) -> Json:
    """Store events, all or none. They count from the next request on.

    The example is skipped, as any impression is. To store it, give `event` a type like `purchase`.
    """

    def store() -> schemas.EventsReceiptDict:
        receipt, added = live_of(request).store_events(events)
        metrics.count_events(added, request.app.state.shown)
        unknown = {event.item for event in added}.intersection(receipt["unknown_items"])
        metrics.count_unknown("item", "stored", len(unknown))
        return receipt

    return Json(await on_write_thread(request, store))


@router.post("/items", response_model=schemas.ItemsReceiptDict)
async def add_items(
    items: Annotated[list[Item], FailFast(), Body(max_length=MAX_BATCH)],
    request: Request,
    wait: Annotated[bool, Query(description=_WAIT)] = True,
) -> Json:
    """Add items with their facts, or change them. They can be recommended at once.

    The example is empty, so that trying it changes nothing. An item is written as
    `{"item": "ID", "label": "TITLE", "facts": {"PROPERTY": ["VALUE"]}}`, with the properties that
    `/api/properties` lists.
    """
    live = live_of(request)
    receipt = await on_write_thread(request, partial(live.add_items, items))
    if wait:
        await on_write_thread(request, live.publish_items)
    return Json(receipt)


@router.delete("/items/{item:id}", status_code=204)
async def retire_item(
    item: Text, request: Request, wait: Annotated[bool, Query(description=_WAIT_TO_RETIRE)] = True
) -> None:
    """Take an item off every list, until it is posted again. It still counts in histories."""
    live = live_of(request)
    await on_write_thread(request, partial(live.retire_item, item))
    if wait:
        await on_write_thread(request, live.publish_items)


@router.delete("/users/{user:id}", status_code=204)
async def delete_user(user: Text, request: Request) -> None:
    """Erase a user's posted events, and leave their others out of every answer and later fit.

    An unknown user gets a 404, and is still left out if a later fit has them.
    """
    # Or deleting /users/42/history would report success, for a user called "42/history".
    if not request.scope["raw_path"].rpartition(b"/")[0].endswith(b"/api/users"):
        problem = "Only a whole user can be deleted. Write a slash in an id as %2F."
        raise HTTPException(405, problem, {"allow": "GET"})
    try:
        await on_write_thread(request, partial(live_of(request).delete_user, user))
    finally:
        request.app.state.shown.forget_deleted()
