"""The notes that say what keeps an item off a list."""

import numpy as np

from kgmotif.arrays import Float64, Ragged
from kgmotif.data.interactions import Interactions
from kgmotif.explain.results import Note
from kgmotif.features.profile import UserPattern
from kgmotif.models.scorer import AnyScorer

_MOST_LACKED = 3


def filter_note(rule: str) -> Note:
    """That a filter, such as "exclude genre=Horror", removes the item."""
    return Note("filter", f"Removed by the filter: {rule}", filter=rule)


def ignored_note() -> Note:
    """That the item is one of those that the call leaves out of the history."""
    return Note("filter", "Ignored: it is left out of the history and the list", filter="ignore")


def retired_note() -> Note:
    """That the item is retired."""
    return Note("retired", "Retired: it is no longer in the catalogue, so no list shows it")


def gap_note(scorer: AnyScorer, gap: float, last: int, n_shown: int, *, cause: str | None) -> Note:
    """How far the item is behind the last one of the list.

    Args:
        gap: The score of `last`, less the item's.
        cause: What keeps it out if it is not behind: "diversity", "tie", or None for a filter.
    """
    rival = f"{scorer.data.item_labels[last]}, the last of the top {n_shown:,}"
    if gap > 0:
        text = f"Scores {gap:.3g} less than {rival}"
    else:
        comparison = f"{-gap:.3g} more than" if gap else "the same as"
        endings = {"diversity": ", but diversity passes it over", "tie": ", which wins the tie"}
        text = f"Scores {comparison} {rival}{endings[cause] if cause else ''}"
    return Note("gap", text, gap=gap, item=scorer.data.items[last])


def lacked_pattern_notes(
    scorer: AnyScorer, history: Interactions, patterns: Ragged, weights: Float64, item: int
) -> list[Note]:
    """The strongest of a user's patterns that the item does not match."""
    features = scorer.features
    lacked_features = patterns.keep(~np.isin(patterns.values, features.by_item.row(item)))
    lacked = np.flatnonzero((lacked_features.lengths > 0) & (weights > 0))
    past = history.histories.values
    notes = []
    for row in lacked[np.argsort(-weights[lacked], stable=True)[:_MOST_LACKED]].tolist():
        weight = float(weights[row])
        pattern = UserPattern.of(
            patterns.row(row), past, features, scorer.data.items, history.is_liked, weight
        )
        text = f"Lacks a pattern worth {weight:+.3f}. {pattern.text}"
        notes.append(Note("lacks", text, weight=weight, pattern=pattern))
    return notes
