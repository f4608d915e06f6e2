"""The term of what is in people's latest orders, for baskets that have a sequence but no dates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64
from kgmotif.data.interactions import Interactions
from kgmotif.models.contributions import Contributions, Statement, WordedContributions
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.storage import State
from kgmotif.models.taste.query import TermQuery
from kgmotif.models.taste.term import Stage, Term, TermContext, WeightPrior
from kgmotif.models.taste.traits import LogTraits, Occasion


@dataclass(frozen=True)
class LatestOrdersConfig:
    """The constants of `LatestOrders`.

    Attributes:
        smoothing: Added to both sides of the lift, so that one order more or less says little.
        usual_weight: Where stacking starts.
    """

    smoothing: float = 3.0
    usual_weight: float = 0.3


class LatestOrders(Term[LatestOrdersConfig]):
    """The log of an item's lift in the users' latest orders, against its share of all orders.

    Those are the nearest to the present that such a log can tell. With dates, `Trend` knows better.
    """

    name = "latest_orders"
    config_class = LatestOrdersConfig

    @classmethod
    def configure(cls, traits: LogTraits, events: Interactions) -> LatestOrdersConfig | None:
        is_suited = traits.has_baskets and traits.is_timed and not traits.is_dated
        return LatestOrdersConfig() if is_suited else None

    @classmethod
    def weight_priors(
        cls, config: LatestOrdersConfig, traits: LogTraits, occasion: Occasion
    ) -> list[WeightPrior]:
        return [WeightPrior(config.usual_weight)]

    @classmethod
    def fit(cls, config: LatestOrdersConfig, context: TermContext, stage: Stage) -> State:
        log = stage.sample.standing().chosen()
        orders = log.by_order()
        ends = log.histories.offsets[1:][log.histories.lengths > 0]
        latest = orders.take(np.searchsorted(orders.offsets, ends) - 1)
        counts = np.bincount(latest.values, minlength=len(context.catalogue))
        usual = log.item_counts() * (counts.sum() / len(log))
        return {"counts": counts.astype(np.int32), "usual": usual.astype(np.float32)}

    def add_scores(self, scores: Float64, query: TermQuery, weights: Float64) -> None:
        scores += weights[0] * self._log_lifts

    def contributions(
        self, query: TermQuery, listed: ListedItems, weights: Float64
    ) -> list[Contributions]:
        items = listed.items
        values = weights[0] * self._log_lifts[items, None]

        def describe(row: int, _: int) -> Statement | None:
            if values[row, 0] == 0:
                return None
            count = self.state["counts"][items[row]]
            usual = self.state["usual"][items[row]]
            text = f"In {count:,} of the users' latest orders, where {usual:,.1f} would be usual"
            return Statement("prior", text)

        return [WordedContributions(values, describe)]

    @cached_property
    def _log_lifts(self) -> Float64:
        smoothing = self.config.smoothing
        lifts = (self.state["counts"] + smoothing) / (self.state["usual"] + smoothing)
        return np.pad(np.log(lifts), (0, len(self.context.catalogue) - len(lifts)))
