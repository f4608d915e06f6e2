"""The search for contrast patterns, one size after another.

The patterns that are chosen so far set a *floor* for each label: the score that another needs to
displace one. A size is searched under the bound that these floors and its cost give. A newly chosen
pattern can lower the gains of others, and so the floors, and smaller sizes are then searched again.
So the result is what choosing among all patterns would give.

The floors stay fixed during a search, which therefore does the same work on any number of threads.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.advice import advice
from kgmotif.arrays import Bool, Float64, Int64
from kgmotif.compiled import in_threads, stop_flag
from kgmotif.errors import LimitError
from kgmotif.mining.bound import ContrastBound
from kgmotif.mining.budget import WorkBudget
from kgmotif.mining.contrast.correction import Correction
from kgmotif.mining.contrast.groups import LabelledUnits
from kgmotif.mining.contrast.selection import Scored, choose
from kgmotif.mining.fisher import fisher_evidences, log_factorials
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.labels import Role
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.settings import MAX_PATTERNS, UNBOUNDED, MiningSettings

# The budget without `max_edges`, which is some seconds' work, and more for large units.
_STEPS = 150_000_000
_STEPS_AN_ARC = 100
# The budget with it, for each pattern that `max_patterns` allows.
_STEPS_A_PATTERN = 2_000
# What a search costs before it has looked at any pattern.
_STEPS_TO_INDEX_AN_ARC = 3
_UNITS_COMPARED_A_STEP = 8
# Sums of logs that are equal on paper may differ by this much.
_ROUNDING = 1e-6


class Goal(NamedTuple):
    """Which patterns are wanted.

    Attributes:
        minimum: The fewest units that a pattern is in.
        top: The number of patterns, for all labels together. None for no limit.
        least_score: What a pattern must gain, which is minus infinity if any will do.
        keeps_variants: Whether to go by score alone, and not by what a pattern adds.
    """

    minimum: int
    top: int | None
    least_score: float
    keeps_variants: bool


@dataclass(frozen=True, eq=False, repr=False)
class Contrast:
    """How some patterns set labels apart.

    Attributes:
        groups: The labels of the units.
        scored: A row for each pattern, the highest score first.
        counts: Each pattern's number of units.
        most_edges: The largest size that was searched, if the budget kept larger ones out.
        most_edges_of_best: The same for the best pattern of each label.
    """

    groups: LabelledUnits
    scored: Scored
    counts: Int64
    most_edges: int | None
    most_edges_of_best: int | None

    @property
    def p_values(self) -> Float64:
        """Each pattern's p-value by Fisher's test."""
        return np.exp(-self.scored.evidences)

    @property
    def adjusted_p_values(self) -> Float64:
        """The same, corrected for the search."""
        return np.exp(-np.maximum(self.scored.scores, 0))

    def columns(self) -> dict[str, pl.Series]:
        """What is told of each pattern, by name."""
        return {
            "label": pl.Series(self.groups.names, dtype=pl.String).gather(self.scored.labels),
            "confidence": pl.Series(self.scored.members / self.counts),
            "p_value": pl.Series(self.p_values),
            "adjusted_p_value": pl.Series(self.adjusted_p_values),
        }


def find_contrast(
    database: GraphDatabase, groups: LabelledUnits, goal: Goal, settings: MiningSettings
) -> tuple[PatternArrays, Contrast]:
    """The best patterns of the labels. The database holds just the units of `groups`.

    Without `max_edges`, the result is that of the last size that the budget allows. The one best
    pattern of each label has a higher floor than the rest, and so can be sought among larger sizes.
    That is done first.
    """
    settings = settings._replace(method="all")
    n_labels = len(groups.comparable)
    correction = Correction(database, goal.minimum, settings, n_labels)
    wants_more = goal.top is None or goal.top > n_labels
    leaders = None
    if wants_more and settings.max_edges == UNBOUNDED and not goal.keeps_variants:
        leaders = _Search(groups, goal._replace(top=n_labels), correction).run()
    found, scored, most_edges = _Search(groups, goal, correction, leaders).run()
    of_best = leaders.most_edges if leaders else most_edges
    return found, Contrast(groups, scored, found.counts, most_edges, of_best)


def _too_large(size: int, settings: MiningSettings) -> LimitError:
    return LimitError(
        advice(
            "The search for patterns of {size} edges is too large. Lower {--max-edges} to {less}, "
            "raise the minimum count, ask for fewer patterns, or raise {--max-patterns} "
            "(now {patterns:,}) and {--max-embeddings} (now {embeddings:,}).",
            size=size,
            less=size - 1,
            patterns=settings.max_patterns,
            embeddings=settings.max_embeddings,
        )
    )


class _Choice(NamedTuple):
    """The chosen patterns, and the largest size searched if the budget kept larger ones out."""

    found: PatternArrays
    scored: Scored
    most_edges: int | None


class _Layer(NamedTuple):
    """The patterns of one size that reach some floors.

    Attributes:
        floors: The scores, by label, down to which it is complete.
        may_grow: Whether a larger pattern could reach them too.
    """

    found: PatternArrays
    scored: Scored
    floors: Float64
    may_grow: bool


class _Search:
    """The layers that have been searched, and the floors that their best patterns set.

    The `leaders` of an earlier search are candidates too, whatever their size.
    """

    def __init__(
        self,
        groups: LabelledUnits,
        goal: Goal,
        correction: Correction,
        leaders: _Choice | None = None,
    ) -> None:
        self.database = correction.database
        self.settings = correction.settings
        self.correction = correction
        self.leaders = leaders
        self.groups = groups
        self.goal = goal
        self.labels = groups.comparable
        self.units_by_label = groups.labels_of.transpose(len(groups.names))
        self.table = log_factorials(len(groups.units))
        self.budget = WorkBudget(self._n_steps())
        self.layers: dict[int, _Layer] = {}
        self.floors = np.full(len(groups.names), np.inf)
        self.floors[self.labels] = goal.least_score

    def _n_steps(self) -> int:
        steps = _STEPS + _STEPS_AN_ARC * len(self.database.units.codes)
        if self.settings.max_edges == UNBOUNDED:
            return steps
        return steps + _STEPS_A_PATTERN * max(self.settings.max_patterns, MAX_PATTERNS)

    def run(self) -> _Choice:
        """Search one size after another, while a larger pattern could be chosen."""
        size = 1
        choice = self._up_to(size)
        while size < self.settings.max_edges and self.layers[size].may_grow:
            # With floors that are no higher, it cannot get further than the leaders' search did.
            if self.leaders and size == self.leaders.most_edges:
                return choice._replace(most_edges=size)
            try:
                choice = self._up_to(size + 1)
            except LimitError as error:
                if self.settings.max_edges != UNBOUNDED:
                    raise _too_large(size + 1, self.settings) from error
                return choice._replace(most_edges=size)
            size += 1
        return choice

    def _up_to(self, size: int) -> _Choice:
        """The choice among all patterns of up to this size, which is the next one."""
        stale = [size]
        while stale:
            self.layers[stale[0]] = self._layer(stale[0])
            found, candidates = self._pooled()
            chosen = self._choose(found, candidates)
            stale = [n for n, layer in self.layers.items() if (layer.floors > self.floors).any()]
        scored = candidates.take(chosen[np.lexsort((chosen, -candidates.scores[chosen]))])
        return _Choice(found.take(scored.rows), scored._replace(rows=np.arange(len(chosen))), None)

    def _layer(self, size: int) -> _Layer:
        """Search the patterns of one size, down to the present floors."""
        cost = self.correction.cost(size)
        bound = ContrastBound(
            labels_of=self.groups.labels_of,
            sizes=self.groups.sizes,
            floors=self.floors + cost - _ROUNDING,
            log_factorials=self.table,
            min_edges=size,
            may_grow=np.zeros(1, np.bool_),
        )
        # Single edges take linear time, and are always searched.
        budget = self.budget if size > 1 else None
        if budget:
            budget.spend(_STEPS_TO_INDEX_AN_ARC * len(self.database.units.codes))
        settings = self.settings._replace(max_edges=size, bound=bound, budget=budget)
        found = self.database.find(max(self.goal.minimum, self._least_count(bound)), settings)
        found = found.take(np.flatnonzero(found.sizes == size))
        has_start = self._have_start(found)
        costs = np.full(found.n_patterns, cost)
        if not has_start.all():
            costs[~has_start] = self.correction.cost(size + 1)
        return _Layer(found, self._scored(found, costs), self.floors, bool(bound.may_grow[0]))

    def _have_start(self, found: PatternArrays) -> Bool:
        """A mask of the patterns that hold their unit's start, as all do if it is not abstract.

        Any other leaves out at least one edge that ties it to the start, and is charged for that.
        """
        definition = self.database.unit_definition
        if definition is None or not definition.resolved_query.query.abstract_start:
            return np.ones(found.n_patterns, np.bool_)
        is_start = found.labels.values < definition.labelling.first(Role.MEMBER)
        return found.labels.keep(is_start).lengths > 0

    def _least_count(self, bound: ContrastBound) -> int:
        """The fewest units with which a pattern could pass the bound, if all had one label."""
        n_units = len(self.groups.units)
        least = n_units + 1
        for label in self.labels:
            drawn = np.arange(min(bound.sizes[label], least))
            evidences = np.cumsum(np.log((n_units - drawn) / (bound.sizes[label] - drawn)))
            enough = np.flatnonzero(evidences >= bound.floors[label])
            least = int(enough[0]) + 1 if len(enough) else least
        return least

    def _scored(self, found: PatternArrays, costs: Float64) -> Scored:
        """The pairs of a pattern and a label that reach the floors."""
        n_units = len(self.groups.units)
        units = found.supporting_units
        labels_of = self.groups.labels_of
        holds = units.to_scipy(np.ones(len(units.values)), n_units)
        has = labels_of.to_scipy(np.ones(len(labels_of.values)), len(self.floors))
        pairs = (holds @ has).tocoo()
        rows, labels, members = (each.astype(np.int64) for each in (*pairs.coords, pairs.data))
        counts = found.counts[rows]
        sizes = self.groups.sizes[labels]
        evidences = fisher_evidences(self.table, n_units, counts, sizes, members)
        scored = Scored(rows, labels, members, evidences, evidences - costs[rows])
        is_high = scored.scores >= self.floors[labels] - _ROUNDING
        return scored.take(np.flatnonzero(is_high & (members * n_units > counts * sizes)))

    def _pooled(self) -> tuple[PatternArrays, Scored]:
        """The patterns of all the layers, and their pairs by label and then by falling score."""
        layers: list[_Layer | _Choice] = [*self.layers.values(), *filter(None, [self.leaders])]
        parts = []
        n_patterns = 0
        for layer in layers:
            parts.append(layer.scored._replace(rows=layer.scored.rows + n_patterns))
            n_patterns += layer.found.n_patterns
        pairs = Scored._make(map(np.concatenate, zip(*parts, strict=True)))
        found = PatternArrays.stack([layer.found for layer in layers])
        lacks_start = ~self._have_start(found)[pairs.rows]
        return found, pairs.take(np.lexsort((pairs.rows, lacks_start, -pairs.scores, pairs.labels)))

    def _choose(self, found: PatternArrays, candidates: Scored) -> Int64:
        """The places of the best candidates. It sets the floors."""
        top = self.goal.top
        n_wanted = UNBOUNDED if top is None else math.ceil(top / len(self.labels))
        stop = stop_flag()

        def best_of(label: int) -> tuple[Int64, Float64, int]:
            places = np.arange(*np.searchsorted(candidates.labels, [label, label + 1]))
            if self.goal.keeps_variants:
                return places[:n_wanted], candidates.scores[places[:n_wanted]], 0
            is_member = np.zeros(len(self.groups.units), np.bool_)
            is_member[self.units_by_label.row(label)] = True
            chosen, gains, work = choose(
                candidates.take(places),
                found.supporting_units,
                is_member,
                self.table,
                n_wanted,
                self.goal.least_score,
                stop,
            )
            return places[chosen], gains, work

        best = list(in_threads(best_of, self.labels.tolist(), "Choosing patterns", stop))
        places, gains, work = zip(*best, strict=True)
        if len(self.layers) > 1:
            self.budget.spend((sum(work) + found.n_values) // _UNITS_COMPARED_A_STEP)
        if top is None:
            return np.concatenate(places)
        is_taken, floors = _shared_out(gains, top, self.goal.least_score)
        self.floors = self.floors.copy()
        self.floors[self.labels] = floors
        return np.asarray(np.concatenate(places)[is_taken])


def _shared_out(gains: tuple[Float64, ...], top: int, lowest: float) -> tuple[Int64, Float64]:
    """Share `top` places equally among the labels, and give those left over to the best next ones.

    Takes the gains of each label's choices. Returns the places, among all of them, that are
    taken, and each label's floor.
    """
    each, left_over = divmod(top, len(gains))
    ranks = np.concatenate([np.arange(len(own)) for own in gains])
    every = np.concatenate(gains)
    spare = np.flatnonzero(ranks == each)
    spare = spare[np.argsort(-every[spare], kind="stable")[:left_over]]
    floors = np.full(len(gains), np.inf)
    if each:
        floors = np.array([own[each - 1] if len(own) >= each else lowest for own in gains])
    if left_over:
        floors = np.minimum(floors, every[spare[-1]] if len(spare) == left_over else lowest)
    return np.concatenate([np.flatnonzero(ranks < each), spare]), floors
