"""The explorer's routes. Pages link to each other relatively, so they work under any prefix."""

from math import ceil
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse

from kgmotif.errors import UnknownIdError
from kgmotif.live.snapshot import Snapshot
from kgmotif.render import drawing
from kgmotif.render.sentences import plural_of
from kgmotif.web.explorer.address import AudienceView, SearchView, View
from kgmotif.web.explorer.audience import audience_of
from kgmotif.web.explorer.person import person_page
from kgmotif.web.explorer.rendering import PageRoute, render
from kgmotif.web.routing import Current

_SUGGESTIONS, _MATCHES, _CARDS_A_PAGE = 6, 10, 24
_FILES = {path.name: path for path in (Path(__file__).parent / "static").iterdir()} | {
    "theme.css": Path(drawing.__file__).with_name("theme.css")
}

router = APIRouter(route_class=PageRoute, include_in_schema=False)


class SearchMatch(NamedTuple):
    id: str
    label: str
    note: str = ""


@router.get("/")
def home(now: Current) -> Response:
    data = now.model.data
    counts = {
        "Users": len(data.users),
        "Items": len(data.items),
        "Events": len(data.interactions),
        "Facts": len(data.graph),
    }
    users, items = _users(now, "", _SUGGESTIONS), _items(now, "", _SUGGESTIONS)
    return _page("home.html", now, View(), counts=counts, users=users, items=items)


@router.get("/explore")
def explore(view: Annotated[View, Query()], now: Current) -> Response:
    popular = _items(now, "", _SUGGESTIONS) if view.user is None and not view.item else []
    return _page("person.html", now, view, page=person_page(now, view), popular=popular)


@router.get("/find")
def find(search: Annotated[SearchView, Query()], now: Current) -> Response:
    matches = (_users if search.purpose == "user" else _items)(now, search.q.strip(), _MATCHES)
    return _page("find.html", now, search, matches=matches)


@router.get("/audience")
def browse(browsing: Annotated[AudienceView, Query()], now: Current) -> Response:
    audience = audience_of(now.model)
    audience = audience.without(set(now.store.deleted_among(audience.users)))
    found = audience.found(browsing)
    n_pages = ceil(len(found) / _CARDS_A_PAGE)
    number = max(min(browsing.page, n_pages), 1)
    return _page(
        "audience.html",
        now,
        View(),
        audience=audience,
        browsing=browsing,
        cards=found[(number - 1) * _CARDS_A_PAGE : number * _CARDS_A_PAGE],
        n_found=len(found),
        number=number,
        n_pages=n_pages,
    )


@router.get("/static/{name}")
def static_file(name: str) -> Response:
    if name not in _FILES:
        raise UnknownIdError(f"There is no file {name!r}.")
    return FileResponse(_FILES[name])


@router.get("/{name}")
def unknown_page(name: str) -> Response:
    """It matches any name, so the application includes this router last."""
    raise UnknownIdError(f"There is no page {name!r}.")


def _page(template: str, now: Snapshot, view: View, **values: Any) -> Response:
    data = now.model.data
    noun = plural_of(data.item_class, data.graph)
    return render(template, model=now.model, noun=noun, view=view, **values)


def _users(now: Snapshot, text: str, limit: int) -> list[SearchMatch]:
    return [SearchMatch(user, user) for user in now.find_users(text, limit)]


def _items(now: Snapshot, text: str, limit: int) -> list[SearchMatch]:
    """The id tells apart items with one title."""
    found = now.find_items(text, limit)
    return [
        SearchMatch(e["item"], e["label"], e["item"] * (e["item"] != e["label"])) for e in found
    ]
