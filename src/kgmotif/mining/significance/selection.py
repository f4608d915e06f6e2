"""The significant patterns that differ from each other."""

from typing import NamedTuple

import numpy as np

from kgmotif import progress
from kgmotif.arrays import Float64, Int64, Ragged
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.significance.forks import Finding, PatternTest

MOST_TESTED = 50_000


class Selection(NamedTuple):
    """Significant patterns, the most significant first.

    Attributes:
        rows: Their rows among the patterns that were given.
        log_p_values: The log of each one's p-value.
    """

    rows: Int64
    log_p_values: Float64


def select(
    found: PatternArrays, rows: Int64, lifts: Float64, database: GraphDatabase, alpha: float
) -> Selection:
    """Test the patterns in some rows, and keep the significant ones that repeat no better one.

    Those with the unit's start read best, and come first. Then the evidence counts once for each
    end, so that a whole comes before its parts.
    """
    rows = _most_promising(found, rows, lifts)
    findings = _findings(found, rows, database, alpha)
    counts = found.counts
    sizes = found.sizes
    n_starts = len(database.classes) if database.unit_definition else 0

    def rank(row: int) -> tuple[bool, float, int, int, int]:
        evidence = findings[row].log_p * len(findings[row].ends)
        lacks_start = found.labels.row(row).min() >= n_starts
        return lacks_start, evidence, -counts[row], sizes[row], row

    ranked = sorted(findings, key=rank)
    kept = _distinct(ranked, findings, found.supporting_units, len(database.ids))
    kept.sort(key=lambda row: findings[row].log_p)
    return Selection(np.array(kept, np.int64), np.array([findings[row].log_p for row in kept]))


def _most_promising(found: PatternArrays, rows: Int64, lifts: Float64) -> Int64:
    """As many of the rows as are tested. The test holds whichever are picked."""
    sizes = found.sizes[rows]
    promise = found.counts[rows] * np.log(np.maximum(lifts, 1)) / sizes
    order = np.lexsort((rows, sizes, -promise))
    return rows[order[:MOST_TESTED]]


def _findings(
    found: PatternArrays, rows: Int64, database: GraphDatabase, alpha: float
) -> dict[int, Finding]:
    """The finding of each significant row."""
    if not len(rows):
        return {}
    test = PatternTest(database, alpha)
    patterns = database.as_in_units(found.take(rows))
    counts = found.counts
    findings = {}
    with progress.task("Testing patterns", len(rows)) as advance:
        for index, row in enumerate(rows.tolist()):
            if finding := test.finding(patterns, index, int(counts[row])):
                findings[row] = finding
            advance(1)
    return findings


def _distinct(
    ranked: list[int], findings: dict[int, Finding], supporting_units: Ragged, n_units: int
) -> list[int]:
    """The rows that repeat none before them.

    A pattern repeats another if it has no end that the other lacks; or if most of the units that
    hold either hold both; or if they share an end and most of its own units hold the other.
    """
    kept: list[int] = []
    counts = np.zeros(len(ranked), np.int64)
    # For each unit a row of bits, which say which of the kept patterns it holds.
    holds = np.zeros((n_units, 1), np.uint8)
    with_end: dict[tuple[int, int], set[int]] = {}
    for row in ranked:
        sharing = [with_end.get(end, set()) for end in findings[row].ends]
        if set.intersection(*sharing):
            continue
        units = supporting_units.row(row)
        shared = np.unpackbits(holds[units], axis=1, count=len(kept)).sum(axis=0, dtype=np.int64)
        either = len(units) + counts[: len(kept)] - shared
        with_common_end = list(set.union(*sharing))
        if (2 * shared > either).any() or (2 * shared[with_common_end] > len(units)).any():
            continue
        byte, bit = divmod(len(kept), 8)
        if byte == holds.shape[1]:
            holds = np.hstack([holds, np.zeros_like(holds)])
        holds[units, byte] |= 128 >> bit
        counts[len(kept)] = len(units)
        for end in findings[row].ends:
            with_end.setdefault(end, set()).add(len(kept))
        kept.append(row)
    return kept
