"""The best answers to many queries, each with its best rule and the nodes that made it apply."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Float64, Int32, Int64, Ragged
from kgmotif.compiled import in_threads, slices, stop_flag
from kgmotif.mining.rules.ballot import (
    BY_ANSWERS_TRAIT,
    BY_PATH,
    REASON_COLUMNS,
    Ballot,
    count_votes,
    vote_by_answers_traits,
    vote_by_own_traits,
    vote_by_paths,
)
from kgmotif.mining.rules.discovery import candidate_paths, reversed_paths
from kgmotif.mining.rules.following import Reach
from kgmotif.mining.rules.implication import MAX_LENGTH, PATH_COLUMNS, SMOOTHING
from kgmotif.mining.rules.links import NONE, Links
from kgmotif.mining.rules.path_rules import PathCounts, sampled_counts

_MIN_SCORE = 0.005
_QUERIES_A_PART = 64


def learn_paths(links: Links, steps: Int32) -> dict[int, PathCounts]:
    """The path rules for each of some steps."""
    stop = stop_flag()
    wanted = set(steps.tolist())

    def learn(forwards: int) -> dict[int, PathCounts]:
        max_length = 0 if forwards == links.type_step else MAX_LENGTH
        paths = candidate_paths(links, forwards, max_length, stop)
        learned = {}
        for step in wanted & {forwards, forwards + 1}:
            own_paths = paths if step == forwards else reversed_paths(paths)
            rules = sampled_counts(links, step, own_paths, stop)
            scores = rules.supports / (rules.counts + SMOOTHING)
            beats_chance = (rules.supports >= 2) & (rules.supports > rules.expected)
            learned[step] = rules.take(beats_chance & (scores >= _MIN_SCORE))
        return learned

    parts = in_threads(learn, sorted({step & ~1 for step in wanted}), "Learning rules", stop)
    return {step: rules for part in parts for step, rules in part.items()}


def best_answers(
    links: Links, learned: dict[int, PathCounts], starts: Int32, steps: Int32, size: int
) -> Iterator[pl.DataFrame]:
    """Up to `size` new answers to each distinct query, best first, a part at a time.

    Yields:
        The query's `start` and `step`, and `rank`, `answer` and `score`. Then the best rule's
        `RULE_SCHEMA`, `CASE_SCHEMA`, `support` and `count`.
    """
    stop = stop_flag()
    asked = Ragged.distinct(steps, starts, links.n_steps)
    parts = [
        (step, asked.row(step)[part])
        for step in np.flatnonzero(asked.lengths).tolist()
        for part in slices(len(asked.row(step)), _QUERIES_A_PART)
    ]

    def answer(part: tuple[int, Int32]) -> pl.DataFrame:
        step, own_starts = part
        table = _ranked(links, own_starts, step, learned[step], size, stop)
        return _with_rules(table, links, step, learned[step])

    return in_threads(answer, parts, "Answering", stop)


def _ranked(
    links: Links, starts: Int32, step: int, rules: PathCounts, size: int, stop: Bool
) -> pl.DataFrame:
    """The answers to queries with one step, with their `REASON_COLUMNS`."""
    rows = links.rows(step)
    reach = Reach.of(links.n_nodes)
    ballot = Ballot.of(links)
    totals = np.empty(links.n_nodes)
    room = _room_for(rows)
    answers = []
    scores = []
    reasons = []
    for start in starts:
        if not stop[0]:
            vote_by_paths(links, start, rules, reach, ballot, stop)
            vote_by_own_traits(links, start, step, rows, ballot)
            vote_by_answers_traits(links, start, step, ballot)
        count_votes(ballot, totals)
        totals *= room
        totals[rows.row(start)] = 0
        totals[start] = 0
        best = _highest(totals, size)
        answers.append(best)
        scores.append(totals[best])
        reasons.append(ballot.reasons[best])
    found = Ragged.of(answers)
    table = pl.DataFrame(np.concatenate(reasons), list(REASON_COLUMNS), orient="row")
    return table.with_columns(
        start=starts[found.row_indices],
        step=pl.lit(step, pl.Int32),
        rank=np.arange(len(table)) - found.offsets[found.row_indices] + 1,
        answer=found.values,
        score=np.concatenate(scores),
    )


def _room_for(rows: Ragged) -> Float64:
    """For each node, what its score is multiplied by, given a step's facts.

    Someone with a birthplace is an unlikely answer to who else was born in Lyon. So if under half
    the facts share their answer with another, a node that is an answer already counts for less.
    """
    n_facts = np.bincount(rows.values, minlength=rows.n_rows)
    sharing = (n_facts[n_facts > 1].sum() + 1) / (n_facts.sum() + 2)
    return np.where(n_facts > 0, min(2 * sharing, 1), 1.0)


def _highest(scores: Float64, size: int) -> Int64:
    """The places of the highest scores above 0, falling. Of equal ones, the first come first."""
    places = np.flatnonzero(scores)
    if len(places) > size:
        places = places[scores[places] >= np.partition(scores[places], -size)[-size]]
    return places[np.argsort(-scores[places], kind="stable")[:size]]


def _with_rules(table: pl.DataFrame, links: Links, step: int, rules: PathCounts) -> pl.DataFrame:
    """The table with each reason spelt out as a rule and a case."""
    kinds, sources, befores, middles, starts, answers = (
        table[name].to_numpy() for name in ("kind", "source", "before", "middle", "start", "answer")
    )
    by_path = kinds == BY_PATH
    paths = np.full((len(table), MAX_LENGTH), NONE, np.int32)
    paths[by_path] = rules.paths[sources[by_path]]
    # A path rule is told the same way round, whichever end was asked for.
    turns_paths = step != links.natural_step(step & ~1)
    if turns_paths:
        paths = reversed_paths(paths)
        has_three = befores != NONE
        befores, middles = np.where(has_three, [middles, befores], [befores, middles])
    is_turned = np.where(by_path, turns_paths, kinds == BY_ANSWERS_TRAIT)
    units = np.where(is_turned, answers, starts)
    ends = np.where(is_turned, starts, answers)
    paths[~by_path, -1] = links.trait_steps[sources[~by_path]]
    conditions = np.full(len(table), NONE, np.int32)
    conditions[~by_path] = links.trait_values[sources[~by_path]]
    return table.drop("kind", "source").with_columns(
        **dict(zip(PATH_COLUMNS, paths.T, strict=True)),
        head=(step ^ is_turned).astype(np.int32),
        value=np.where(by_path, NONE, ends),
        condition=conditions,
        unit=units,
        before=befores,
        middle=middles,
        reached=np.where(by_path, ends, conditions),
        end=ends,
    )
