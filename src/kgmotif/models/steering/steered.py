"""A model as one call's steering has it: its scores, their terms, and the lists that it shows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Int32, Rows
from kgmotif.errors import InputError
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.histories import Histories, History
from kgmotif.models.lists import Lists
from kgmotif.models.ranking import top_items
from kgmotif.models.reasons import Terms, choose_reasons
from kgmotif.models.requests import People
from kgmotif.models.scorer import Scorer
from kgmotif.models.steering.diversity import diversified, pool_size
from kgmotif.models.steering.filters import Filter, filters_of
from kgmotif.models.steering.options import Steering, SteeringOptions
from kgmotif.models.steering.weights import Reweighing


@dataclass(frozen=True, eq=False)
class Steered:
    """With no options, it answers as its model does."""

    model: Scorer
    filters: list[Filter]
    reweighing: Reweighing | None
    diversity: float

    @classmethod
    def of(cls, model: Scorer, people: People, options: SteeringOptions) -> "Steered":
        model = model.without_groups(people.small_groups)
        if not options:
            return cls(model, [], None, 0.0)
        steering = Steering.of(options)
        if steering.diversity and len(model.fact_names.facts) == 0:
            raise InputError("Diversity compares items' facts. Fit the model with a graph.")
        is_filtered = steering.require or steering.exclude
        return cls(
            model,
            filters_of(steering, model.selector) if is_filtered else [],
            Reweighing.of(model, steering.factors, people) if steering.factors else None,
            steering.diversity,
        )

    def allowed(self, items: Int32) -> Int32:
        """Those that pass the filters."""
        for each in self.filters:
            items = each.kept(items)
        return items

    def scores(self, histories: Histories) -> Float64:
        scores = self.model.scores(histories)
        return scores + self.reweighing.shifts(histories) if self.reweighing else scores

    def score_pairs(self, histories: Histories, items: Rows) -> pl.DataFrame:
        table = self.model.score_pairs(histories, items)
        if self.reweighing is None:
            return table
        shifts = self.reweighing.shifts(histories)[items.owners, items.values]
        return table.with_columns(table["score"] + pl.Series(shifts))

    def terms(self, history: History, items: Int32) -> Iterable[list[Terms]]:
        return (self.reweighing or self.model).terms(history, items)

    def patterns(self, history: History) -> tuple[Itemsets, Float64 | None]:
        if self.reweighing:
            return self.reweighing.patterns(history)
        return self.model.weighed_patterns(history)

    def lists(self, scores: Float64, seen: Rows, allowed: Int32, k: int) -> Rows:
        """For each row of scores, the items to show, in order."""
        size = min(pool_size(k) if self.diversity else k, len(allowed))
        best = top_items(scores, seen, allowed, self.model.tie_places, size)
        if not self.diversity:
            return best
        pools = zip(map(best.row, range(best.n_rows)), scores, strict=True)
        overlap = self.model.overlap
        return Rows.of([diversified(p, row[p], overlap, self.diversity, k) for p, row in pools])

    def recommend(self, people: People, allowed: Int32, k: int) -> Lists:
        scores = self._scores_among(people.histories, allowed)
        best = self.lists(scores, people.histories.items, allowed, k)
        return Lists(self.model.data, people, best, scores[best.owners, best.values], [])

    def with_reasons(self, lists: Lists) -> Lists:
        reasons = [
            choose_reasons(parts, detailed=False)
            for row in range(lists.items.n_rows)
            for parts in self.terms(lists.people.histories.one(row), lists.items.row(row))
        ]
        return lists._replace(reasons=reasons)

    def _scores_among(self, histories: Histories, items: Int32) -> Float64:
        """Like `scores`, but only the columns of these items need hold any."""
        if not self.model.are_few(len(items), histories):
            return self.scores(histories)
        scores = np.zeros((histories.n_users, len(self.model.data.items)))
        pairs = Rows.of([items] * histories.n_users)
        scores[pairs.owners, pairs.values] = self.score_pairs(histories, pairs)["score"].to_numpy()
        return scores
