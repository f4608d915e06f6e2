"""What the HTML report says of mined patterns."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kgmotif.arrays import Indices
from kgmotif.mining.contrast.groups import LabelledUnits
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.settings import ALPHA
from kgmotif.patterns.pattern import Pattern
from kgmotif.render.drawing.cards import (
    Card,
    CardFigure,
    CardSection,
    Listing,
    lift_text,
    percentage,
)
from kgmotif.render.drawing.shapes import diagram_of
from kgmotif.render.names import names_of
from kgmotif.text import p_text

_MEANINGS = {
    "Count": "The number of units that contain it.",
    "Support": "Their share of all units.",
    "Lift": "The count over what independent edges would give.",
    "Confidence": "The share of its units that have the label.",
    "p-value": "How likely chance alone is to give so strong an association.",
    "Adjusted p-value": f"The same, corrected for the search. Above {ALPHA}, it may be chance.",
}


def led_by(
    lead: Sequence[Pattern], others: list[Pattern], why_no_lead: str | None
) -> list[CardSection]:
    """The sections of a page that begins with the interesting patterns, or with why it has none."""
    if not (lead or others):
        return []
    if not lead:
        return [CardSection("", [card_of(pattern) for pattern in others], why_no_lead or "")]
    note = "These are the least likely to be chance, without those that repeat a better one."
    sections = [
        CardSection("Most interesting", [card_of(pattern) for pattern in lead], note),
        CardSection("The other patterns", [card_of(pattern) for pattern in others]),
    ]
    return [section for section in sections if section.cards]


def card_of(pattern: Pattern) -> Card:
    """A mined pattern's card."""
    assert pattern.supporting_units
    lift = pattern.lift or 0.0
    n_edges = len(pattern.edges)
    figures = [
        _figure("Count", f"{pattern.count:,}", pattern.count),
        _figure("Support", percentage(pattern.support), None),
        _figure("Lift", lift_text(lift), lift),
        _figure("Edges", f"{n_edges:,}", n_edges),
    ]
    if pattern.p_value is not None:
        figures.append(_figure("p-value", p_text(pattern.p_value), -pattern.p_value))
    diagram = diagram_of(pattern.shape, pattern.graph, pattern.text)
    units = Listing("In", pattern.supporting_units[1])
    return Card(pattern.text, diagram, figures, [units], pattern.sparql)


def by_label(patterns: Sequence[Pattern], groups: LabelledUnits) -> list[CardSection]:
    """The sections of a page of contrast patterns: one for each label that has some."""
    units_by_label = groups.labels_of.transpose(len(groups.names))
    sections = []
    for place, label in enumerate(groups.names):
        members = units_by_label.row(place)
        cards = [_contrast_card(one, members) for one in patterns if one.label == label]
        share = percentage(len(members) / len(groups.units))
        note = f"{len(members):,} of the {len(groups.units):,} units ({share}) have this label."
        if cards:
            sections.append(CardSection(f"Label: {label}", cards, note))
    return sections


def _contrast_card(pattern: Pattern, members: Indices) -> Card:
    """A contrast pattern's card, which tells its units with the label from the exceptions."""
    assert pattern.supporting_units
    assert pattern.confidence is not None
    assert pattern.p_value is not None
    assert pattern.adjusted_p_value is not None
    units = pattern.supporting_units[1]
    adjusted = pattern.adjusted_p_value
    figures = [
        _figure("Count", f"{len(units):,}", len(units)),
        _figure("Confidence", percentage(pattern.confidence), pattern.confidence),
        _figure("p-value", p_text(pattern.p_value), -pattern.p_value),
        _figure("Adjusted p-value", p_text(adjusted), -adjusted),
    ]
    has_label = np.isin(units, members)
    listings = [Listing("In", units[has_label]), Listing("Exceptions", units[~has_label])]
    diagram = diagram_of(pattern.shape, pattern.graph, pattern.text)
    caution = "This may well be chance, given how many were tried." if adjusted > ALPHA else ""
    return Card(pattern.text, diagram, figures, listings, pattern.sparql, caution)


def _figure(name: str, text: str, value: float | None) -> CardFigure:
    return CardFigure(name, text, value, _MEANINGS.get(name, ""))


def unit_names(database: GraphDatabase, units: Indices) -> pl.Series:
    """The names of some of a database's units."""
    ids = database.ids.take(units)
    graph = database.graph
    return ids if graph.collection is not None else names_of(graph.nodes.find(ids), graph)
