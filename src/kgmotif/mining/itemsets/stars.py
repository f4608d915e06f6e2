"""Units that turn out to be sets of facts, and their patterns as graphs again."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Int32, Int64, Ragged, offsets_of
from kgmotif.compiled import in_threads, kernel, slices, stop_flag
from kgmotif.mining.arc_types import ArcTypes
from kgmotif.mining.graphs import Graphs
from kgmotif.mining.itemsets.database import Itemsets, supporting_units
from kgmotif.mining.itemsets.methods import database_of, mine_itemsets
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.settings import MiningSettings

_ROOTS_A_PART = 16
_PATTERNS_A_PART = 2048


class Stars(NamedTuple):
    """A fact is an arc from the root: its code, and the label that it reaches."""

    root: int
    codes: Int32
    leaves: Int32
    by_unit: Ragged

    @staticmethod
    def of(units: Graphs, arcs: ArcTypes) -> "Stars | None":
        """None unless every edge has the lowest label at one end, and no unit repeats a label."""
        if not (units.is_directed and len(units.labels)):
            return None
        root = int(units.labels.min())
        if ((arcs.tails == root) == (arcs.heads == root)).any() or len(units.repeated_labels()):
            return None
        types = np.flatnonzero(arcs.tails == root)
        # The order in which chunking breaks ties.
        types = types[np.lexsort((arcs.heads[types], arcs.codes[types]))]
        numbers = np.full(len(arcs.tails), -1, np.int32)
        numbers[types] = np.arange(len(types))
        facts = Ragged(units.arc_offsets[units.node_offsets], numbers[arcs.of_arcs])
        return Stars(root, arcs.codes[types], arcs.heads[types], facts.keep(facts.values >= 0))

    def mine(self, minimum: int, settings: MiningSettings) -> PatternArrays:
        sets = self._itemsets(minimum, settings)
        by_fact, n_labels = self.by_unit.transpose(len(self.codes)), int(self.leaves.max()) + 1

        def as_graphs(part: slice) -> PatternArrays:
            facts, offsets = (
                sets.facts.take(np.arange(part.start, part.stop)),
                offsets_of(sets.counts[part]),
            )
            labels, triples = _as_graphs(self, facts, n_labels)
            held = _holders_of(by_fact, facts, offsets, self.by_unit.n_rows)
            return PatternArrays(labels, Ragged(3 * facts.offsets, triples), Ragged(offsets, held))

        parts = slices(len(sets.counts), _PATTERNS_A_PART)
        return PatternArrays.stack(list(in_threads(as_graphs, parts, "Listing units")))

    def _itemsets(self, minimum: int, settings: MiningSettings) -> Itemsets:
        everyone = np.arange(self.by_unit.n_rows, dtype=np.int32)
        database = database_of(self.by_unit, everyone, minimum, np.zeros(len(self.codes), np.int32))
        is_whole = settings.method == "chunking"
        roots = [slice(None)] if is_whole else slices(len(database.facts), _ROOTS_A_PART)
        stop, parts, n_patterns, n_values = stop_flag(), [], 0, 0
        for part in in_threads(
            lambda part: mine_itemsets(database, minimum, settings, stop, part),
            roots,
            "Searching patterns",
            stop,
        ):
            n_patterns += len(part.counts)
            # A fact becomes a triple and a label.
            n_values += 4 * len(part.facts.values) + int(part.counts.sum())
            settings.check_size(n_patterns, n_values)
            parts.append(part)
        facts = Ragged.stack([part.facts for part in parts])
        counts = np.concatenate([part.counts for part in parts])
        # Where the parts are cut depends on the threshold, and the order of ties must not.
        order = np.argsort(facts.lengths, kind="stable")
        return Itemsets(facts.take(order), counts[order])


@kernel
def _as_graphs(stars: Stars, facts: Ragged, n_labels: int) -> tuple[Ragged, Int32]:
    """The labels and triples of `PatternArrays`. Facts that reach one label share its node."""
    offsets = np.zeros(len(facts.offsets), np.int64)
    labels = np.empty(len(facts.values) + len(offsets), np.int32)
    triples = np.empty(3 * len(facts.values), np.int32)
    # Each label's latest place in `labels`.
    places = np.zeros(n_labels, np.int64)
    for row in range(len(offsets) - 1):
        first = offsets[row]
        labels[first], end = stars.root, first + 1
        for index in range(facts.offsets[row], facts.offsets[row + 1]):
            code, leaf = stars.codes[facts.values[index]], stars.leaves[facts.values[index]]
            if places[leaf] <= first:
                places[leaf], labels[end] = end, leaf
                end += 1
            node = places[leaf] - first
            triples[3 * index + 1] = code >> 1
            triples[3 * index], triples[3 * index + 2] = (node, 0) if code & 1 else (0, node)
        offsets[row + 1] = end
    return Ragged(offsets, labels[: offsets[-1]]), triples


@kernel
def _holders_of(by_fact: Ragged, facts: Ragged, offsets: Int64, n_units: int) -> Int32:
    held = np.empty(offsets[-1] + n_units, np.int32)
    for row in range(len(offsets) - 1):
        own = facts.values[facts.offsets[row] : facts.offsets[row + 1]]
        supporting_units(by_fact, own, held[offsets[row] :])
    return held[: offsets[-1]]
