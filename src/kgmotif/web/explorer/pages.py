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
from kgmotif.web.routing import CurrentSnapshot

_SUGGESTIONS = 6
_MATCHES = 10
_CARDS_A_PAGE = 24
_FILES = {path.name: path for path in (Path(__file__).parent / "static").iterdir()} | {
    "theme.css": Path(drawing.__file__).with_name("theme.css")
}

router = APIRouter(route_class=PageRoute, include_in_schema=False)


class SearchMatch(NamedTuple):
    """A user or an item that a search has found. `note` is shown beside its label."""

    id: str
    label: str
    note: str = ""


@router.get("/")
def home(snapshot: CurrentSnapshot) -> Response:
    """The start page."""
    data = snapshot.model.data
    counts = {
        "Users": len(data.users),
        "Items": len(data.items),
        "Events": len(data.interactions),
        "Facts": len(data.graph),
    }
    users = _users(snapshot, "", _SUGGESTIONS)
    items = _items(snapshot, "", _SUGGESTIONS)
    return _page("home.html", snapshot, View(), counts=counts, users=users, items=items)


@router.get("/explore")
def explore(view: Annotated[View, Query()], snapshot: CurrentSnapshot) -> Response:
    """The page of a user or a visitor."""
    popular = _items(snapshot, "", _SUGGESTIONS) if view.user is None and not view.item else []
    return _page("person.html", snapshot, view, page=person_page(snapshot, view), popular=popular)


@router.get("/find")
def find(search: Annotated[SearchView, Query()], snapshot: CurrentSnapshot) -> Response:
    """The matches of a search for users or items."""
    look_for = _users if search.purpose == "user" else _items
    matches = look_for(snapshot, search.q.strip(), _MATCHES)
    return _page("find.html", snapshot, search, matches=matches)


@router.get("/audience")
def browse(browsing: Annotated[AudienceView, Query()], snapshot: CurrentSnapshot) -> Response:
    """A page of the audience's patterns."""
    audience = audience_of(snapshot.fitted_model)
    audience = audience.without(set(snapshot.store.deleted_among(audience.users)))
    found = audience.found(browsing)
    n_pages = ceil(len(found) / _CARDS_A_PAGE)
    number = max(min(browsing.page, n_pages), 1)
    return _page(
        "audience.html",
        snapshot,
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
    """A style sheet, script or icon."""
    if name not in _FILES:
        raise UnknownIdError(f"There is no file {name!r}.")
    return FileResponse(_FILES[name])


@router.get("/{name}")
def unknown_page(name: str) -> Response:
    """The page for a wrong address. It matches any name, so this router is included last."""
    raise UnknownIdError(f"There is no page {name!r}.")


def _page(template: str, snapshot: Snapshot, view: View, **values: Any) -> Response:
    data = snapshot.model.data
    noun = plural_of(data.item_class, data.graph)
    return render(template, model=snapshot.model, noun=noun, view=view, **values)


def _users(snapshot: Snapshot, text: str, limit: int) -> list[SearchMatch]:
    users = snapshot.find_users(text, limit) if text else snapshot.some_users(limit)
    return [SearchMatch(user, user) for user in users]


def _items(snapshot: Snapshot, text: str, limit: int) -> list[SearchMatch]:
    matches = []
    search = snapshot.search
    for found in search.items(text, limit) if text else search.popular_items(limit):
        # The id tells apart items with one title.
        note = "" if found["item"] == found["label"] else found["item"]
        matches.append(SearchMatch(found["item"], found["label"], note))
    return matches
