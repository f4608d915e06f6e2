"""Templates, and errors as pages."""

from collections.abc import Callable
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import escape

from kgmotif.errors import KgmotifError
from kgmotif.explain.results import Reason
from kgmotif.render.sentences import sentence_of
from kgmotif.text import count_of, printable
from kgmotif.web.explorer.address import anchor_of, key_of
from kgmotif.web.explorer.bars import is_leaning_on, minor_among, tone_of
from kgmotif.web.explorer.person import labels_of
from kgmotif.web.routing import status_of


def _shown(value: object) -> object:
    return printable(value) if type(value) is str else value


def _decimal(value: float, sign: str = "") -> str:
    """A number with three decimals, or with none if it is whole, as popularity's scores are."""
    n_decimals = 3 if value % 1 else 0
    return f"{value:{sign},.{n_decimals}f}".replace("-", "\N{MINUS SIGN}")


_TEMPLATES = Environment(
    loader=PackageLoader("kgmotif.web.explorer"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_shown,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
# `section` is the part of the site, and `root` the way from the page to the start page.
_TEMPLATES.globals |= {"section": "", "root": ""}
_TEMPLATES.filters |= {
    "anchor": anchor_of,
    "chance": lambda share: f"{share:.2%}" if share >= 0.0001 else "<0.01%",
    "counted": count_of,
    "key": key_of,
    "labels": labels_of,
    "minor": minor_among,
    "number": "{:,}".format,
    "percent": lambda share: f"{share:.0%}" if share >= 0.01 else "<1%",
    "reason": lambda row: Reason(row["kind"], row["text"], row["contribution"]),
    "score": _decimal,
    "sentence": lambda pattern: sentence_of(pattern.shape, pattern.graph),
    "signed": lambda value: _decimal(value, "+"),
    "tone": tone_of,
    # A field's value must come back as it went out, even if it is not printable.
    "verbatim": escape,
}
_TEMPLATES.tests["leaning_on"] = is_leaning_on


def render(name: str, status: int = 200, **values: Any) -> HTMLResponse:
    """A template filled with these values, as an answer."""
    return HTMLResponse(_TEMPLATES.get_template(name).render(values), status)


class PageRoute(APIRoute):
    """A route that tells of a mistake in a page, where the API would answer in JSON."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        """FastAPI's handler, with mistakes turned into pages."""
        handle = super().get_route_handler()

        async def handle_mistakes(request: Request) -> Response:
            try:
                return await handle(request)
            except KgmotifError as error:
                status = status_of(error)
                heading = "Not found" if status == 404 else "This cannot be shown"
                return render("error.html", status, heading=heading, message=str(error))

        return handle_mistakes
