"""One self-contained page of cards. Without its script it has no filter, sort or long lists."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from hashlib import sha256
from html import escape
from importlib.resources import files

from kgmotif.mining.query import Query
from kgmotif.render.drawing.cards import Card, CardFigure, CardSection, Listing
from kgmotif.render.drawing.diagram import Diagram
from kgmotif.render.drawing.listings import ListingStore, Names
from kgmotif.render.drawing.svg import Picture, svg_text
from kgmotif.text import printable

_PATHS_IN_VIEW = 6
_NAMES_IN_VIEW = 5
# A drawing of this width is still read with ease once it has shrunk to fit a phone.
_WIDEST_ON_A_PHONE = 370

_PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'">
<title>{headline} - kgmotif</title>
<style>{style}</style>
</head>
<body>
<header>
<h1>{headline}</h1>
<dl class="query">{query}</dl>
<details class="legend"><summary>How to read a card</summary>
<p><span class="key abstract">Class</span> is any member of a class, and
<span class="key concrete">Node</span> is that one node. On a narrow screen, a drawing may be an
outline, in which a name that is repeated with the same number is one node.</p>
<dl>{legend}</dl>
</details>
{notice}
</header>
<main>
<div class="controls" role="search" hidden>
<label>Filter <input id="filter" type="search" placeholder="Words, or a unit's name"
  autocomplete="off"></label>
<label>Sort by <select id="order" autocomplete="off">
<option value="">Order of the result</option>
{orders}</select></label>
<output id="shown" class="soft" aria-live="polite"></output>
</div>
{sections}</main>
<script id="units" type="application/json">{units}</script>
<script type="module">{script}</script>
</body>
</html>
"""

_CARD = """\
<article>
<h3>{text}</h3>
<div class="drawing">{drawings}</div>
<dl class="figures">{figures}</dl>
{below}</article>
"""


def report_of(
    sections: Sequence[CardSection],
    *,
    names: Names,
    headline: str,
    notice: str | None = None,
    details: Mapping[str, object] | None = None,
    query: Query | None = None,
    paths: Sequence[str] = (),
) -> str:
    """The HTML of a page with these sections.

    Args:
        names: Gives the names of the listings' members.
        notice: A sentence to stand out above the cards, such as why there are none.
        details: More to say beside the query, such as the files and the method.
        query: The query that was mined, if there is one.
        paths: The schema paths that the units follow.
    """
    settings = {**(details or {}), **dict(_settings(query))}
    entries = [_entry(name, _text(value)) for name, value in settings.items()]
    if paths:
        entries.append(_entry("Paths", _list_of_paths(paths)))
    cards = [card for section in sections for card in section.cards]
    figures = {figure.name: figure for card in cards for figure in card.figures}.values()
    store = ListingStore([each.members for card in cards for each in card.listings], names)
    body = "".join(_section(section, store) for section in sections)
    script = _resource("report.js")
    return _PAGE.format(
        headline=_text(headline),
        query="".join(entries),
        legend="".join(_entry(one.name, _text(one.meaning)) for one in figures if one.meaning),
        notice=_paragraph(notice, "notice"),
        orders="".join(f"<option>{_text(f.name)}</option>" for f in figures if f.value is not None),
        sections=body,
        units=store.to_json(),
        style=_resource("theme.css") + _resource("report.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _resource(name: str) -> str:
    return files("kgmotif.render.drawing").joinpath(name).read_text("utf-8")


def _settings(query: Query | None) -> Iterator[tuple[str, object]]:
    """The parts of the query that differ from the defaults."""
    for field in fields(query) if query else ():
        value = getattr(query, field.name)
        if value != field.default:
            yield field.name.replace("_", " ").capitalize(), value


def _list_of_paths(paths: Sequence[str]) -> str:
    items = "".join(f"<li>{_text(path)}</li>" for path in paths)
    html = f'<ul class="paths">{items}</ul>'
    if len(paths) > _PATHS_IN_VIEW:
        return f"<details><summary>{len(paths):,} paths</summary>{html}</details>"
    return html


def _section(section: CardSection, store: ListingStore) -> str:
    title = f"<h2>{_text(section.title)}</h2>\n" if section.title else ""
    cards = "".join(_article(card, store) for card in section.cards)
    note = _paragraph(section.note, "soft")
    return f'<section>\n{title}{note}<div class="cards">\n{cards}</div>\n</section>\n'


def _article(card: Card, store: ListingStore) -> str:
    below = [_paragraph(card.caution, "notice")]
    below += [_listing(listing, store) for listing in card.listings if len(listing.members)]
    if card.sparql:
        query = "\n".join(map(_text, card.sparql.split("\n")))
        below.append(f"<details><summary>SPARQL</summary><pre>{query}</pre></details>\n")
    return _CARD.format(
        text=_text(card.text),
        drawings=_drawings(card.diagram),
        figures="".join(map(_figure, card.figures)),
        below="".join(below),
    )


def _drawings(diagram: Diagram) -> str:
    """The diagram, and if that is too wide for a phone, its outline too. The style shows one."""

    def framed(picture: Picture, name: str) -> str:
        svg = svg_text(picture, diagram.title)
        return f'<div class="{name}" style="--width: {picture.size.real:.0f}px">{svg}</div>'

    picture = diagram.picture()
    if picture.size.real <= _WIDEST_ON_A_PHONE:
        return framed(picture, "small")
    return framed(picture, "wide") + framed(diagram.narrow_picture(), "narrow")


def _figure(figure: CardFigure) -> str:
    html = _text(figure.text)
    if figure.value is not None:
        html = f'<data value="{float(figure.value)!r}">{html}</data>'
    return _entry(figure.name, html)


def _listing(listing: Listing, store: ListingStore) -> str:
    row, first = store.add(listing.members, _NAMES_IN_VIEW)
    names = " · ".join(f"<bdi>{escape(name)}</bdi>" for name in first)
    n_more = len(listing.members) - len(first)
    more = f" and {n_more:,} more" if n_more else ""
    caption = f"<b>{_text(listing.caption)}</b>"
    place = f'data-row="{row}" data-size="{len(listing.members)}"'
    return f'<p class="units soft" {place}>{caption} <span>{names}{more}</span></p>\n'


def _paragraph(text: str | None, name: str) -> str:
    return f'<p class="{name}">{_text(text)}</p>\n' if text else ""


def _entry(name: str, html: str) -> str:
    return f"<div><dt>{_text(name)}</dt><dd>{html}</dd></div>"


def _text(value: object) -> str:
    if isinstance(value, bool):
        value = "yes" if value else "no"
    elif isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    return escape(printable(str(value)))
