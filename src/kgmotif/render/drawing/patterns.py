"""Patterns as diagrams, and the words that go with them."""

from typing import TYPE_CHECKING

from kgmotif.errors import require_at_least
from kgmotif.render.drawing.diagram import Diagram, Sheet
from kgmotif.render.drawing.parts import Arrow, Box

if TYPE_CHECKING:
    from kgmotif.mining.pattern import Pattern
    from kgmotif.mining.patterns import Patterns

MOST_DRAWN = 500


def diagram_of(pattern: "Pattern", title: str | None = None) -> Diagram:
    """The title is by default the pattern's sentence."""
    # This loads Polars, which a diagram of something else does not need.
    from kgmotif.render.english import words_of

    boxes = [Box(label, abstract) for _, label, abstract in pattern.nodes]
    word = words_of if pattern.is_directed else str
    labels = pattern.graph.vocabulary.labels
    arrows = [Arrow(s, word(labels.get(name, name)), t) for s, name, t in pattern.edges]
    return Diagram(boxes, arrows, pattern.is_directed, title or pattern.text)


def sheet_of(patterns: "Patterns", *, limit: int = MOST_DRAWN) -> Sheet:
    """The first `limit` patterns in one picture, which says so if there are more."""
    require_at_least(1, limit=limit)
    diagrams = [diagram_of(one, f"{one.count:,}: {one.text}") for one in patterns[:limit]]
    cut = f"These are the first {limit:,}." if len(patterns) > limit else ""
    return Sheet(diagrams, f"{patterns.headline}. {patterns.why_empty or cut}".strip())


def unit_names(pattern: "Pattern", limit: int | None = None) -> list[str]:
    """The labels of the first units that contain the pattern."""
    if pattern.supporting_units is None:
        return []
    all_ids, indices = pattern.supporting_units
    ids, graph = all_ids.each(indices[:limit]), pattern.graph
    if graph.collection is not None:
        return list(ids)
    return graph.labels.gather(graph.nodes.find_each(ids)).to_list()


def lift_text(lift: float) -> str:
    """A large pattern's lift can have hundreds of digits.

    >>> lift_text(1), lift_text(1234.5), lift_text(2e30)
    ('1.00', '1,234', '2.0e+30')
    """
    return format(lift, ".2f" if lift < 100 else ",.0f" if lift < 1e6 else ".1e")
