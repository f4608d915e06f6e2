"""One self-contained page of drawn patterns. Without its script it lacks only filter and sort."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from dataclasses import fields
from hashlib import sha256
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING

from kgmotif.errors import require_at_least
from kgmotif.render.drawing.patterns import MOST_DRAWN, lift_text, unit_names
from kgmotif.text import printable

if TYPE_CHECKING:
    from kgmotif.mining.pattern import Pattern
    from kgmotif.mining.patterns import Patterns

_UNITS_NAMED, _PATHS_IN_VIEW = 5, 10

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


def report_of(
    patterns: "Patterns", *, limit: int = MOST_DRAWN, details: Mapping[str, object] | None = None
) -> str:
    """The HTML of a page with a card for each of the first `limit` patterns.

    Args:
        details: More to say beside the query, such as the files and the method.
    """
    require_at_least(1, limit=limit)
    script, theme, style = (
        files("kgmotif.render.drawing").joinpath(name).read_text("utf-8")
        for name in ("report.js", "theme.css", "report.css")
    )
    notice = patterns.why_empty
    if len(patterns) > limit:
        notice = (
            f"This page shows only the first {limit:,} of {len(patterns):,} patterns. "
            "Filtering and sorting see only those."
        )
    said = {**(details or {}), **dict(_settings(patterns))}
    query = "".join(_entry(name, _text(value)) for name, value in said.items())
    if patterns.paths:
        items = "".join(f"<li>{_text(path)}</li>" for path in patterns.paths)
        paths = f'<ul class="paths">{items}</ul>'
        if len(patterns.paths) > _PATHS_IN_VIEW:
            paths = f"<details><summary>{len(patterns.paths):,} paths</summary>{paths}</details>"
        query += _entry("Paths", paths)
    return _PAGE.format(
        headline=patterns.headline,
        query=query,
        notice=f'<p class="notice">{_text(notice)}</p>' if notice else "",
        cards="".join(map(_card, patterns[:limit])),
        style=theme + style,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _settings(patterns: "Patterns") -> Iterator[tuple[str, object]]:
    """The parts of the query that differ from the defaults."""
    if patterns.unit_definition is None:
        yield "Units", "the graphs of a collection"
        return
    query = patterns.unit_definition.resolved_query.query
    for field in fields(query):
        value = getattr(query, field.name)
        if value != field.default:
            yield field.name.replace("_", " ").capitalize(), value


def _card(pattern: "Pattern") -> str:
    svg, names = pattern.svg(), unit_names(pattern, _UNITS_NAMED)
    figures = {
        "Count": f"{pattern.count:,}",
        "Support": f"{100 * pattern.support:.3g}%",
        "Lift": lift_text(pattern.lift or 0),
        "Edges": f"{len(pattern.edges):,}",
    }
    more = f" and {pattern.count - len(names):,} more" * (pattern.count > len(names))
    query = "\n".join(map(_text, pattern.sparql.split("\n")))
    return _CARD.format(
        count=pattern.count,
        lift=pattern.lift,
        size=len(pattern.edges),
        text=_text(pattern.text),
        svg=svg,
        width=svg.partition(' width="')[2].partition('"')[0],
        figures="".join(_entry(name, figure) for name, figure in figures.items()),
        units=" · ".join(f"<bdi>{_text(name)}</bdi>" for name in names) + more,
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
