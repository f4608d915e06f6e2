"""The distinct nodes of the units, and which of them meet a condition.

Units overlap: a song is in the unit of every album that has it. Here the copies are one node again.
"""

import math
from functools import cache, lru_cache

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Int64, distinct_rows
from kgmotif.compiled import sorted_order
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.labels import Role
from kgmotif.mining.significance.trees import Condition, LabelRanges

# Numbers of paths that differ by less than this factor may share a stratum.
_STRATUM_WIDTH = 1.1
_CONDITIONS_KEPT = 2_048
_STRATA_KEPT = 64

Chain = tuple[int, ...]


class Population:
    """The nodes of all units, each once, numbered by label.

    Methods that take a label count from the first node with that label.

    Attributes:
        ranges: What the labels and codes stand for.
        is_directed: False for a collection.
        n_abstract_labels: How many abstract labels are in use.
    """

    def __init__(self, database: GraphDatabase) -> None:
        units = database.units
        self.ranges = _ranges_of(database)
        self.is_directed = units.is_directed
        is_abstract = units.labels < self.ranges.n_abstract
        keys = units.labels.astype(np.int64) << 32
        # The graphs of a collection share no nodes.
        origins = np.arange(len(keys)) if database.origins is None else database.origins
        keys[is_abstract] |= origins
        distinct, inverse = np.unique(keys, return_inverse=True)
        self._labels = distinct >> 32
        self.n_abstract_labels = len(np.unique(units.labels[is_abstract]))

        numbers = inverse.astype(np.int32)
        leaves_abstract = is_abstract[units.tails]
        codes, heads, tails = distinct_rows(
            units.codes[leaves_abstract],
            numbers[units.neighbours[leaves_abstract]],
            numbers[units.tails[leaves_abstract]],
        )
        # Arcs are sorted by their tail's label, then by code, then by head.
        order = sorted_order(self._labels[tails])
        self._codes = codes[order]
        self._heads = heads[order]
        self._tails = tails[order]
        self._arc_keys = self._labels[self._tails] << 32 | self._codes
        self._is_fact = self._labels[self._heads] < self.ranges.first_leaf

        # Patterns have most of their conditions in common.
        self._nodes = cache(self._find_nodes)
        self._path_counts = lru_cache(_STRATA_KEPT)(self._count_paths)
        self.holders = lru_cache(_CONDITIONS_KEPT)(self._find_holders)
        self.strata = lru_cache(_STRATA_KEPT)(self._find_strata)
        self.size_measure = cache(self._find_size_measure)
        self.log_share = cache(self._find_log_share)

    def meeting(self, label: int, conditions: tuple[Condition, ...]) -> Bool:
        """A mask of the nodes with a label that meet all the conditions."""
        n_met = np.zeros(len(self._nodes(label)), np.int32)
        for condition in conditions:
            n_met[self.holders(label, condition)] += 1
        return np.asarray(n_met == len(conditions))

    def links(self, label: int, code: int) -> Int64:
        """The facts with a code from a label, each with its head in the high half of a number."""
        arcs = self._arcs_with(label, code)
        pairs = self._heads[arcs].astype(np.int64) << 32 | self._tails[arcs]
        return pairs[self._is_fact[arcs]]

    def labels_reached(self, label: int, code: int) -> Int32:
        """The distinct labels that the facts with this code reach from this label."""
        return np.unique(self._labels[self.links(label, code) >> 32]).astype(np.int32)

    def _find_nodes(self, label: int) -> range:
        return range(*np.searchsorted(self._labels, [label, label + 1]).tolist())

    def _arcs_with(self, label: int, code: int) -> slice:
        key = label << 32 | code
        return slice(*np.searchsorted(self._arc_keys, [key, key + 1]).tolist())

    def _arcs(self, label: int, condition: Condition) -> slice:
        """The arcs from one label that have a condition's code, and reach its label."""
        arcs = self._arcs_with(label, condition.code)
        heads = self._nodes(condition.label)
        bounds = np.array([heads.start, heads.stop], np.int32)
        return slice(*(arcs.start + np.searchsorted(self._heads[arcs], bounds)).tolist())

    def _find_holders(self, label: int, condition: Condition) -> Int32:
        """The nodes that meet a condition. One neighbour may serve several of those below it."""
        arcs = self._arcs(label, condition)
        tails = self._tails[arcs] - self._nodes(label).start
        if condition.below:
            heads = self._heads[arcs] - self._nodes(condition.label).start
            tails = tails[self.meeting(condition.label, condition.below)[heads]]
        nodes, n_arcs = np.unique(tails, return_counts=True)
        return nodes[n_arcs >= condition.copies]

    def _find_log_share(self, label: int, condition: Condition) -> float:
        """The log of the chance of writing a condition down blindly.

        The writer draws one of the arcs from the label, and tosses a coin for each further copy.
        At an abstract node, it tosses one for whether to draw another arc from there. So the
        chances of all conditions add up to at most 1, and they depend only on how common facts are.
        """
        start, stop = np.searchsorted(self._arc_keys, [label << 32, (label + 1) << 32]).tolist()
        arcs = self._arcs(label, condition)
        log_share = math.log((arcs.stop - arcs.start) / (stop - start))
        if condition.label >= self.ranges.n_abstract:
            return log_share
        n_tosses = condition.copies + len(condition.below) + 1
        log_orders = math.lgamma(len(condition.below) + 1)
        below = sum(self.log_share(condition.label, each) for each in condition.below)
        return log_share + below + log_orders - n_tosses * math.log(2)

    def _find_size_measure(self, label: int, condition: Condition) -> Chain:
        """The codes of the paths whose number gives a node its chances to meet a condition.

        There are none if all such paths end at one value, as those of a flag do. Then having a
        path is itself the fact.
        """
        chain = self._longest_chain(condition)
        has_value = any(end >= self.ranges.n_abstract for _, end in condition.ends)
        if has_value and condition.copies == 1:
            n_paths = self._path_counts(chain)[self._slice(label)]
            if n_paths.sum() == len(self.holders(label, condition)):
                return ()
        return chain

    def _longest_chain(self, condition: Condition) -> Chain:
        facts = [each for each in condition.below if each.code != self.ranges.mark_code]
        return (condition.code, *max(map(self._longest_chain, facts), key=len, default=()))

    def _count_paths(self, chain: Chain) -> Float64:
        """For every node, the number of paths from it with these codes."""
        if not chain:
            return np.ones(len(self._labels))
        arcs = np.flatnonzero((self._codes == chain[0]) & self._is_fact)
        beyond = self._path_counts(chain[1:])[self._heads[arcs]]
        return np.bincount(self._tails[arcs], beyond, len(self._labels)).astype(np.float64)

    def _find_strata(self, label: int, chains: frozenset[Chain]) -> Int64:
        """Number the groups of nodes that have about as many paths along each of the chains."""
        strata = np.zeros(len(self._nodes(label)), np.int64)
        for chain in sorted(chains):
            n_paths = self._path_counts(chain)[self._slice(label)]
            levels = (np.log1p(n_paths) / math.log(_STRATUM_WIDTH)).astype(np.int64)
            strata = np.unique(strata << 32 | levels, return_inverse=True)[1]
        return strata

    def _slice(self, label: int) -> slice:
        nodes = self._nodes(label)
        return slice(nodes.start, nodes.stop)


def _ranges_of(database: GraphDatabase) -> LabelRanges:
    n_classes = len(database.classes)
    return LabelRanges(
        n_starts=n_classes if database.unit_definition else 0,
        n_abstract=Role.CLASS * n_classes,
        first_leaf=database.hierarchy.leaves.first if database.hierarchy else n_classes,
        mark_code=2 * len(database.graph.properties),
    )
