"""An explanation as a drawing: from past items, through shared facts, to the item."""

from kgmotif.explain.results import Explanation, Reason
from kgmotif.patterns.pattern import Pattern
from kgmotif.recommend.model import Model
from kgmotif.render.drawing import Stop, Trail, Way
from kgmotif.render.drawing.shapes import diagram_of
from kgmotif.web.explorer.bars import tone_of

_MOST_STARTS = 6
_MOST_FACTS = 5
_STARTS_A_PATTERN = 3
# A reason this much smaller than the largest would only clutter the drawing.
_MINOR = 0.02
_HEADINGS = ("Chosen before", "In common", "Leads to")
_UNNAMED = Stop("Linked by the model")


def trail_of(explanation: Explanation, model: Model) -> Trail | None:
    """A drawing of the largest reasons that fit. None if no reason speaks of a past item."""
    starts, drawn = _chosen_to_draw(explanation)
    labels = model.data.item_labels.gather(model.data.items.find_each(starts))
    ways = [
        Way(Stop(label, key=item), via, tone_of(reason))
        for reason, vias in drawn
        for item, label in zip(starts, labels, strict=True)
        if item in reason.evidence
        for via in vias
    ]
    if not ways:
        return None
    told = dict.fromkeys(f"{start.label} through {via.label}" for start, via, _ in ways)
    title = f"Paths to {explanation.label}: {'; '.join(told)}"
    return Trail(ways, Stop(explanation.label), _HEADINGS, title)


def _chosen_to_draw(explanation: Explanation) -> tuple[list[str], list[tuple[Reason, list[Stop]]]]:
    """The past items to start from, and the reasons to draw, each with the facts on its way."""
    reasons = [reason for reason in explanation.reasons if reason.evidence]
    reasons.sort(key=lambda reason: -abs(reason.contribution))
    cited = {reason.evidence[0] for reason in reasons if not reason.pattern}
    starts: list[str] = []
    drawn: list[tuple[Reason, list[Stop]]] = []
    drawn_vias: set[Stop] = set()
    for reason in reasons:
        vias = _vias(reason)[:_MOST_FACTS]
        # Items that other reasons cite come first, so that the drawing needs few of them.
        items = [item for item in reason.evidence if item != explanation.item]
        items.sort(key=lambda item: (item not in starts, item not in cited))
        more_starts = list(dict.fromkeys(starts + items[:_STARTS_A_PATTERN]))[:_MOST_STARTS]
        more_vias = drawn_vias | set(vias)
        has_start = not set(more_starts).isdisjoint(items)
        is_minor = abs(reason.contribution) < _MINOR * abs(reasons[0].contribution)
        if has_start and len(more_vias) <= _MOST_FACTS and not is_minor:
            starts = more_starts
            drawn_vias = more_vias
            drawn.append((reason, vias))
    return starts, drawn


def _vias(reason: Reason) -> list[Stop]:
    pattern = reason.pattern or reason.in_common
    return _stops(pattern) if pattern else [_UNNAMED]


def _stops(pattern: Pattern) -> list[Stop]:
    """The facts of a pattern whose first node is the item."""
    stops = []
    for edge in diagram_of(pattern.shape, pattern.graph).edges:
        term, label, _ = pattern.nodes[edge.other_end(0)]
        stops.append(Stop(label, edge.label if edge.source == 0 else f"← {edge.label}", term))
    return stops
