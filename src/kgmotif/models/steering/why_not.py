"""Where an item stands, and what keeps it off the list."""

from collections.abc import Iterator

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.models.histories import History
from kgmotif.models.reasons import Explanation, Note, choose_reasons
from kgmotif.models.requests import People
from kgmotif.models.steering.steered import Steered
from kgmotif.profiles.profile import UserPattern

_MOST_LACKED = 3


def explanation(steered: Steered, person: People, item: int, rivals: Int32, k: int) -> Explanation:
    """`rivals` are the items that the list of `k` is chosen from, before filters."""
    model, past = steered.model, person.histories.one(0)
    scores, allowed = steered.scores(person.histories), steered.allowed(rivals)
    shown = steered.lists(scores, person.histories.items, allowed, k).values
    alone = np.array([item], np.int32)
    notes = [each.note() for each in steered.filters if len(each.kept(alone)) == 0]
    rank = None
    if item in past.items:
        notes = []
    elif item in shown:
        rank = shown.tolist().index(item) + 1
    else:
        if not notes:
            others = np.setdiff1d(allowed, np.append(past.items, shown), assume_unique=True)
            rank = _n_ahead(scores[0], model.tie_places, item, others) + 1
            # Diversity may show items that score less. An outsider passes them on its score.
            is_rival = item in rivals
            rank += len(shown) if is_rival else _n_ahead(scores[0], model.tie_places, item, shown)
        if len(shown) and (rank is None or rank > len(shown)):
            notes.append(_gap(steered, scores[0], item, shown, is_filtered=bool(notes)))
            notes += _lacked(steered, past, item)
    return Explanation(
        user=person.ids[0],
        item=model.data.items[item],
        label=model.data.item_labels[item],
        score=float(scores[0, item]),
        rank=rank,
        reasons=choose_reasons(*steered.terms(past, alone), detailed=True),
        notes=notes,
    )


def _n_ahead(scores: Float64, places: Int32, item: int, others: Int32) -> int:
    wins_tie = (scores[others] == scores[item]) & (places[others] < places[item])
    return int(((scores[others] > scores[item]) | wins_tie).sum())


def _gap(steered: Steered, scores: Float64, item: int, shown: Int32, *, is_filtered: bool) -> Note:
    last, data = int(shown[-1]), steered.model.data
    gap = float(scores[last] - scores[item])
    whom = f"{data.item_labels[last]}, the last of the top {len(shown):,}"
    if gap > 0:
        text = f"Scores {gap:.3g} less than {whom}"
    else:
        text = f"Scores {f'{-gap:.3g} more than' if gap else 'the same as'} {whom}"
        if not is_filtered and steered.diversity:
            text += ", but diversity passes it over"
        elif not is_filtered:
            text += ", which wins the tie"
    return Note("gap", text, gap=gap, item=data.items[last])


def _lacked(steered: Steered, history: History, item: int) -> Iterator[Note]:
    model = steered.model
    if not model.has_profiles:
        return
    (rows, _), weights = steered.patterns(history)
    if weights is None:
        return
    facts = model.facts
    is_lacked = rows.keep(~np.isin(rows.values, facts.by_item.row(item))).lengths > 0
    lacked = np.flatnonzero(is_lacked & (weights > 0))
    for row in lacked[np.argsort(-weights[lacked], stable=True)[:_MOST_LACKED]].tolist():
        weight = float(weights[row])
        pattern = UserPattern.of(
            rows.row(row), history.items, facts, model.data.items, history.is_liked, weight
        )
        text = f"Lacks a pattern worth {weight:+.3f}. {pattern.text}"
        yield Note("lacks", text, weight=weight, pattern=pattern)
