"""An explanation as a drawing: from past items, through shared facts, to the item."""

from itertools import zip_longest
from typing import NamedTuple

from kgmotif.errors import listed
from kgmotif.explain.results import Explanation, Reason
from kgmotif.patterns.pattern import Pattern
from kgmotif.recommend.model import Model
from kgmotif.render.drawing import Stop, Trail, Way
from kgmotif.render.drawing.shapes import diagram_of
from kgmotif.web.explorer.address import paths_of
from kgmotif.web.explorer.bars import minor_among, tone_of

_MOST_STARTS = 6
_MOST_FACTS = 5
_STARTS_A_PATTERN = 3
_HEADINGS = ("From", "In common", "Leads to")
_UNNAMED = Stop("Linked by the model")
_PATHLESS = {
    "pattern": "a pattern that no past item has",
    "history": "the item's own past",
    "repeat": "the repeat",
    "trend": "the trend",
    "prior": "the prior",
}


class DrawnReasons(NamedTuple):
    """A drawing, the reasons that are in it, and a caption that says what it leaves out."""

    trail: Trail
    reasons: list[Reason]
    caption: str


def drawing_of(explanation: Explanation, model: Model) -> DrawnReasons | None:
    """The largest reasons that start at another past item. None if they are all minor."""
    by_size = sorted(explanation.reasons, key=lambda reason: -abs(reason.contribution))
    with_paths = [reason for reason in by_size if set(reason.evidence) - {explanation.item}]
    minor = minor_among(by_size)
    drawn = _first_that_fit([reason for reason in with_paths if reason not in minor])
    if not drawn:
        return None
    ways = _ways(drawn, explanation.item, model)
    told = dict.fromkeys(f"{start.label} through {via.label}" for start, via, _ in ways)
    title = f"Paths to {explanation.label}: {'; '.join(told)}"
    larger = [reason for reason in by_size[: by_size.index(drawn[-1])] if reason not in drawn]
    trail = Trail(ways, Stop(explanation.label), _HEADINGS, title)
    return DrawnReasons(trail, drawn, _caption(len(drawn), len(with_paths), larger))


def _first_that_fit(by_size: list[Reason]) -> list[Reason]:
    """The reasons up to one that does not fit. A smaller one never takes its place."""
    drawn = by_size[:1]
    for reason in by_size[1:_MOST_STARTS]:
        if len({via for each in [*drawn, reason] for via in _vias(each)}) > _MOST_FACTS:
            break
        drawn.append(reason)
    return drawn


def _ways(drawn: list[Reason], end: str, model: Model) -> list[Way]:
    """The ways from one past item of each reason, and from further ones while there is room."""
    of_each = [_starts(reason, end, model) for reason in drawn]
    in_turn = (start for starts in zip_longest(*of_each) for start in starts if start)
    kept = list(dict.fromkeys(in_turn))[:_MOST_STARTS]
    return [
        Way(start, via, tone_of(reason))
        for reason, starts in zip(drawn, of_each, strict=True)
        for start in starts
        if start in kept
        for via in _vias(reason)
    ]


def _starts(reason: Reason, end: str, model: Model) -> list[Stop]:
    """A few of a reason's past items. Those that its sentence names come first."""
    items = [item for item in reason.evidence if item != end]
    labels = model.data.item_labels.gather(model.data.items.find_each(items))
    starts = [Stop(label, key=item) for item, label in zip(items, labels, strict=True)]
    starts.sort(key=lambda start: start.label not in reason.text)
    return starts[:_STARTS_A_PATTERN]


def _caption(n_drawn: int, n_with_paths: int, larger: list[Reason]) -> str:
    sentences = []
    if n_drawn < n_with_paths:
        largest = "largest" if n_drawn == 1 else f"{n_drawn} largest"
        sentences.append(f"Drawn: the {largest} of {n_with_paths} reasons from past items.")
    if kinds := dict.fromkeys(_PATHLESS[each.kind] for each in larger if each.kind != "rest"):
        sentences.append(f"Also large, but with no path to draw: {listed(kinds)}.")
    return " ".join(sentences)


def _vias(reason: Reason) -> list[Stop]:
    pattern = reason.pattern or reason.in_common
    return _stops(pattern) if pattern else [_UNNAMED]


def _stops(pattern: Pattern) -> list[Stop]:
    """The facts of a pattern whose first node is the item."""
    arrows = diagram_of(pattern.shape, pattern.graph).edges
    words = {edge: arrow.label for edge, arrow in zip(pattern.edges, arrows, strict=True)}
    stops = []
    for path in paths_of(pattern):
        hops = [f"← {words[edge]}" if edge.source == end else words[edge] for edge, end in path]
        _, value = path[-1]
        term, label, _ = pattern.nodes[value]
        stops.append(Stop(label, ", ".join(hops), term))
    return stops
