"""One self-contained page of drawn patterns. Without its script it lacks only filter and sort."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from hashlib import sha256
from html import escape
from importlib.resources import files

from kgmotif.mining.query import Query
from kgmotif.text import printable

_PATHS_IN_VIEW = 10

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
<p class="soft"><span class="key abstract">Class</span> is any member of a class, and
<span class="key concrete">Node</span> is that one node. Count is the number of units that contain
a pattern, and support is their share. Lift is the count over what independent edges would give.</p>
{notice}
</header>
<main>
<div class="controls" role="search" hidden>
<label>Filter <input id="filter" type="search" placeholder="Words in a pattern" autocomplete="off">
</label>
<label>Sort by <select id="order" autocomplete="off">
<option value="rank">Order of the result</option>
<option value="count">Highest count</option>
<option value="lift">Highest lift</option>
<option value="size">Most edges</option>
</select></label>
<output id="shown" class="soft" aria-live="polite"></output>
</div>
<div class="cards">
{cards}</div>
</main>
<script>{script}</script>
</body>
</html>
"""

_CARD = """\
<article data-count="{count}" data-lift="{lift}" data-size="{size}">
<h2>{text}</h2>
<div class="drawing" style="--width: {width}px">{svg}</div>
<dl class="figures">{figures}</dl>
<p class="units soft">In {units}</p>
{sparql}</article>
"""


@dataclass(frozen=True)
class Card:
    """What the page says of one pattern.

    Attributes:
        unit_labels: The first few of the units that contain it.
        sparql: Its query, or nothing if it has none.
    """

    text: str
    count: int
    support: float
    lift: float
    n_edges: int
    svg: str
    unit_labels: Sequence[str]
    sparql: str


def report_of(
    cards: Sequence[Card],
    *,
    headline: str,
    notice: str | None,
    query: Query | None,
    paths: Sequence[str],
    details: Mapping[str, object],
) -> str:
    """The HTML of a page with these cards.

    Args:
        notice: A sentence to stand out above the cards, such as why there are none.
        query: The query that was mined, or None for a collection.
        paths: The schema paths that the units follow.
        details: More to say beside the query, such as the files and the method.
    """
    settings = {**details, **dict(_settings(query))}
    entries = [_entry(name, _text(value)) for name, value in settings.items()]
    if paths:
        entries.append(_entry("Paths", _list_of_paths(paths)))
    script = _resource("report.js")
    return _PAGE.format(
        headline=headline,
        query="".join(entries),
        notice=f'<p class="notice">{_text(notice)}</p>' if notice else "",
        cards="".join(map(_article, cards)),
        style=_resource("theme.css") + _resource("report.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def lift_text(lift: float) -> str:
    """A lift in a few characters. That of a large pattern can have hundreds of digits.

    >>> lift_text(1), lift_text(1234.5), lift_text(2e30)
    ('1.00', '1,234', '2.0e+30')
    """
    if lift < 100:
        return f"{lift:.2f}"
    return f"{lift:,.0f}" if lift < 1e6 else f"{lift:.1e}"


def _resource(name: str) -> str:
    return files("kgmotif.render.drawing").joinpath(name).read_text("utf-8")


def _settings(query: Query | None) -> Iterator[tuple[str, object]]:
    """The parts of the query that differ from the defaults."""
    if query is None:
        yield "Units", "the graphs of a collection"
        return
    for field in fields(query):
        value = getattr(query, field.name)
        if value != field.default:
            yield field.name.replace("_", " ").capitalize(), value


def _list_of_paths(paths: Sequence[str]) -> str:
    items = "".join(f"<li>{_text(path)}</li>" for path in paths)
    html = f'<ul class="paths">{items}</ul>'
    if len(paths) > _PATHS_IN_VIEW:
        return f"<details><summary>{len(paths):,} paths</summary>{html}</details>"
    return html


def _article(card: Card) -> str:
    figures = {
        "Count": f"{card.count:,}",
        "Support": f"{100 * card.support:.3g}%",
        "Lift": lift_text(card.lift),
        "Edges": f"{card.n_edges:,}",
    }
    units = " · ".join(f"<bdi>{_text(label)}</bdi>" for label in card.unit_labels)
    n_unnamed = card.count - len(card.unit_labels)
    if n_unnamed > 0:
        units += f" and {n_unnamed:,} more"
    query = "\n".join(map(_text, card.sparql.split("\n")))
    return _CARD.format(
        count=card.count,
        lift=card.lift,
        size=card.n_edges,
        text=_text(card.text),
        svg=card.svg,
        width=card.svg.partition(' width="')[2].partition('"')[0],
        figures="".join(_entry(name, figure) for name, figure in figures.items()),
        units=units,
        sparql=f"<details><summary>SPARQL</summary><pre>{query}</pre></details>\n" if query else "",
    )


def _entry(name: str, html: str) -> str:
    return f"<div><dt>{_text(name)}</dt><dd>{html}</dd></div>"


def _text(value: object) -> str:
    if isinstance(value, bool):
        value = "yes" if value else "no"
    elif isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    return escape(printable(str(value)))
