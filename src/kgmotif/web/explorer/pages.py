"""The explorer's routes. Pages link to each other relatively, so they work under any prefix."""

from math import ceil
from pathlib import Path
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse, RedirectResponse

from kgmotif.errors import UnknownIdError
from kgmotif.live.snapshot import Snapshot
from kgmotif.live.totals import totals_of
from kgmotif.render import drawing
from kgmotif.render.sentences import plural_of
from kgmotif.web.explorer.address import LONGEST_SEARCH, AudienceView, ItemView, SearchView, View
from kgmotif.web.explorer.audience import audience_of
from kgmotif.web.explorer.finding import items_offered, offers_for, users_offered
from kgmotif.web.explorer.person import person_page
from kgmotif.web.explorer.rendering import PageRoute, render
from kgmotif.web.explorer.trial import trial_of
from kgmotif.web.routing import CurrentSnapshot

_SUGGESTIONS = 6
_CARDS_A_PAGE = 24
_FILES = {path.name: path for path in (Path(__file__).parent / "static").iterdir()} | {
    "theme.css": Path(drawing.__file__).with_name("theme.css")
}

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/")
def home(snapshot: CurrentSnapshot) -> Response:
    """The start page."""
    return _page(
        "home.html",
        snapshot,
        View(),
        totals=totals_of(snapshot),
        users=users_offered("", _SUGGESTIONS, snapshot),
        picks=items_offered(SearchView(purpose="item"), _SUGGESTIONS, snapshot),
        items=items_offered(SearchView(purpose="audience"), _SUGGESTIONS, snapshot),
    )


@router.get("/explore")
def explore(view: Annotated[View, Query()], snapshot: CurrentSnapshot) -> Response:
    """The page of a user or a visitor."""
    if view.user is not None and not snapshot.knows(snapshot.user_id(view.user)):
        message = f"This model has no user “{view.user}”. The id may be mistyped, or deleted."
        return _not_found(snapshot, message, SearchView(q=view.user[:LONGEST_SEARCH]))
    page = person_page(snapshot, view)
    picks = []
    if view.user is None and not page.view.item:
        search = SearchView(**page.view.model_dump(), purpose="item")
        picks = items_offered(search, _SUGGESTIONS, snapshot)
    return _page("person.html", snapshot, page.view, page=page, picks=picks)


@router.get("/find")
def find(search: Annotated[SearchView, Query()], snapshot: CurrentSnapshot) -> Response:
    """The matches of a search."""
    found = offers_for(search, snapshot)
    return _page("find.html", snapshot, search.view, search=search, found=found)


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


@router.get("/try")
def try_pattern(snapshot: CurrentSnapshot, pattern: str = "") -> Response:
    """The way to the page of a visitor who has a pattern."""
    view = trial_of(pattern, snapshot.model)
    if view is None:
        raise UnknownIdError("This model does not have that pattern. It may have been refitted.")
    return RedirectResponse(f"{view.link()}#profile")


@router.get("/item")
async def item_audience(
    asked: Annotated[ItemView, Query()], snapshot: CurrentSnapshot, request: Request
) -> Response:
    """The users likeliest to choose an item. It scores every user, so it waits its turn."""

    def page() -> Response:
        data = snapshot.model.data
        [item] = data.items.find_twins([asked.item]).tolist()
        if item < 0:
            search = SearchView(purpose="audience", q=asked.item[:LONGEST_SEARCH])
            message = f"This model has no item “{asked.item}”. The id may be mistyped."
            return _not_found(snapshot, message, search)
        return _page(
            "item.html",
            snapshot,
            View(),
            asked=asked.changed(item=data.items[item]),
            label=data.item_labels[item],
            members=snapshot.audience(data.items[item], seen=asked.seen).to_dicts(),
        )

    return await to_thread.run_sync(page, limiter=request.app.state.audience_threads)


@router.get("/static/{name}")
def static_file(name: str) -> Response:
    """A style sheet, script or icon."""
    if name not in _FILES:
        raise UnknownIdError(f"There is no file {name!r}.")
    return FileResponse(_FILES[name])


@router.get("/{name}")
def unknown_page(name: str) -> Response:
    """The page for a wrong address. It matches any name, so this router is included last."""
    message = f"There is no page {name!r}."
    root = "../" * name.count("/")
    return render("error.html", 404, heading="Not found", message=message, root=root)


def _not_found(snapshot: Snapshot, message: str, search: SearchView) -> Response:
    """The page for an unknown user or item, with a search for what may be meant."""
    found = offers_for(search, snapshot)._replace(remark=message)
    return _page("find.html", snapshot, View(), status=404, search=search, found=found)


def _page(template: str, snapshot: Snapshot, view: View, **values: Any) -> Response:
    data = snapshot.model.data
    noun = plural_of(data.item_class, data.graph)
    return render(template, model=snapshot.model, noun=noun, view=view, **values)
