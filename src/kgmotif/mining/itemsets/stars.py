"""Units that turn out to be sets of facts, and their patterns as graphs again."""

from functools import partial
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Int32, Int64, Ragged, offsets_of
from kgmotif.compiled import in_threads, kernel, slices, stop_flag
from kgmotif.mining.arc_types import ArcTypes
from kgmotif.mining.graphs import Graphs
from kgmotif.mining.itemsets.database import Itemsets, supporting_units
from kgmotif.mining.itemsets.methods import database_of, join_itemsets, mine_itemsets
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.settings import MiningSettings

_ROOTS_A_PART = 16
_PATTERNS_A_PART = 2048


class Stars(NamedTuple):
    """Units that are stars around one label, as sets of facts. A fact is an arc from the root.

    Attributes:
        root: The label at the centre of every unit.
        codes: Each fact's property and direction, as in `Graphs`.
        leaves: The label that it reaches.
        by_unit: The facts of each unit.
    """

    root: int
    codes: Int32
    leaves: Int32
    by_unit: Ragged

    @staticmethod
    def of(units: Graphs, arcs: ArcTypes) -> "Stars | None":
        """The units as stars, or None if they are not.

        They are if every edge has the lowest label at one end, and no unit repeats a label.
        """
        if not (units.is_directed and len(units.labels)):
            return None
        root = int(units.labels.min())
        has_one_root = (arcs.tails == root) != (arcs.heads == root)
        if not has_one_root.all() or len(units.repeated_labels()):
            return None
        types = np.flatnonzero(arcs.tails == root)
        # The order in which chunking breaks ties.
        types = types[np.lexsort((arcs.heads[types], arcs.codes[types]))]
        numbers = np.full(len(arcs.tails), -1, np.int32)
        numbers[types] = np.arange(len(types))
        facts = Ragged(units.arc_offsets[units.node_offsets], numbers[arcs.of_arcs])
        return Stars(root, arcs.codes[types], arcs.heads[types], facts.keep(facts.values >= 0))

    def mine(self, minimum: int, settings: MiningSettings) -> PatternArrays:
        """The patterns that the general route would find, in the same form."""
        sets = self._itemsets(minimum, settings)
        by_fact = self.by_unit.transpose(len(self.codes))
        n_labels = int(self.leaves.max()) + 1

        def as_graphs(part: slice) -> PatternArrays:
            facts = sets.facts.take(np.arange(part.start, part.stop))
            offsets = offsets_of(sets.counts[part])
            labels, triples = _as_graphs(self, facts, n_labels)
            units = _list_supporting_units(by_fact, facts, offsets, self.by_unit.n_rows)
            return PatternArrays(labels, Ragged(3 * facts.offsets, triples), Ragged(offsets, units))

        parts = slices(len(sets.counts), _PATTERNS_A_PART)
        return PatternArrays.stack(list(in_threads(as_graphs, parts, "Listing units")))

    def _itemsets(self, minimum: int, settings: MiningSettings) -> Itemsets:
        """Search on threads, a few first facts at a time, within the limits."""
        all_units = np.arange(self.by_unit.n_rows, dtype=np.int32)
        scratch = np.zeros(len(self.codes), np.int32)
        database = database_of(self.by_unit, all_units, minimum, scratch)
        is_whole = settings.method == "chunking"
        roots = [slice(None)] if is_whole else slices(len(database.facts), _ROOTS_A_PART)
        stop = stop_flag()
        search = partial(mine_itemsets, database, minimum, settings, stop)
        parts = []
        n_patterns = 0
        n_values = 0
        for part in in_threads(search, roots, "Searching patterns", stop):
            n_patterns += len(part.counts)
            # A fact becomes a triple and a label.
            n_values += 4 * len(part.facts.values) + int(part.counts.sum())
            settings.check_size(n_patterns, n_values)
            parts.append(part)
        facts, counts = join_itemsets(parts)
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
        labels[first] = stars.root
        end = first + 1
        for index in range(facts.offsets[row], facts.offsets[row + 1]):
            code = stars.codes[facts.values[index]]
            leaf = stars.leaves[facts.values[index]]
            if places[leaf] <= first:
                places[leaf] = end
                labels[end] = leaf
                end += 1
            node = places[leaf] - first
            is_to_root = code & 1
            triples[3 * index] = node if is_to_root else 0
            triples[3 * index + 1] = code >> 1
            triples[3 * index + 2] = 0 if is_to_root else node
        offsets[row + 1] = end
    return Ragged(offsets, labels[: offsets[-1]]), triples


@kernel
def _list_supporting_units(by_fact: Ragged, facts: Ragged, offsets: Int64, n_units: int) -> Int32:
    """The units of each itemset, at `offsets`, which come from their known counts."""
    units = np.empty(offsets[-1] + n_units, np.int32)
    for row in range(len(offsets) - 1):
        itemset = facts.values[facts.offsets[row] : facts.offsets[row + 1]]
        supporting_units(by_fact, itemset, units[offsets[row] :])
    return units[: offsets[-1]]
