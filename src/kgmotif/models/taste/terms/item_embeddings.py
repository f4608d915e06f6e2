"""The term of learned vectors: a past item's input vector times the item's output vector."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Int8, Int32, Ragged, SparseMatrix
from kgmotif.compiled import float_kernel, slices
from kgmotif.derived import derived_by_item, derived_once
from kgmotif.models.contributions import Contributions, EventContributions
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.storage import State
from kgmotif.models.taste.network.architecture import embedding_rows
from kgmotif.models.taste.network.layers import Floats, ResidualMLP
from kgmotif.models.taste.network.pooling import POOLING_POWER, pool
from kgmotif.models.taste.network.products import embed
from kgmotif.models.taste.query import TermQuery
from kgmotif.models.taste.term import Stage, Term, TermContext, WeightPrior
from kgmotif.models.taste.traits import LogTraits, Occasion

# Their double-precision copy stays in the cache. That of a million items would take a gigabyte.
_ITEMS_AT_ONCE = 512
_LARGEST_CODE = 127
# Half a step for rounding, and a little more for sums in single precision.
_MOST_STEPS_OFF = 0.52


@dataclass(frozen=True)
class ItemEmbeddingsConfig:
    """The constants of `ItemEmbeddings`.

    Attributes:
        new_item_weight: The weight for an item with no events, whose vector is that of its
            features alone and claims too much.
        usual_weight: Where stacking starts the weight for other items.
        usual_trust: Where it starts what that weight gains with the log of an item's count.
    """

    new_item_weight: float = 0.15
    usual_weight: float = 0.3
    usual_trust: float = 0.05


class _Codes(NamedTuple):
    """Vectors in a byte for each dimension: each is about its `multiples` times its step."""

    multiples: Int8
    steps: Float32


class ItemEmbeddings(Term[ItemEmbeddingsConfig]):
    """An item's vectors are its own plus those of its features. `network` trains them.

    They tell what comes next, and take no part in "later": to weigh them there, the network would
    have to be trained without the latest weeks. Sums are in double precision, so that a score's
    parts add up however they are grouped.
    """

    name = "item_embeddings"
    config_class = ItemEmbeddingsConfig

    @classmethod
    def weight_priors(
        cls, config: ItemEmbeddingsConfig, traits: LogTraits, occasion: Occasion
    ) -> list[WeightPrior]:
        if occasion == "later":
            return []
        return [WeightPrior(config.usual_weight), WeightPrior(config.usual_trust)]

    @classmethod
    def fit(cls, config: ItemEmbeddingsConfig, context: TermContext, stage: Stage) -> State:
        return {name: stage.network[name] for name in ("layout", "parameters")}

    def add_scores(self, scores: Float64, query: TermQuery, weights: Float64) -> None:
        contexts = self._contexts(query)
        outputs = self._outputs
        item_weights = self._item_weights(slice(None), weights)
        if len(contexts) == 1:
            # BLAS would wake its threads, which costs more than this product.
            _add_products(scores[0], contexts[0], outputs, item_weights)
            return
        for part in slices(len(outputs), _ITEMS_AT_ONCE):
            scores[:, part] += contexts @ (outputs[part] * item_weights[part, None]).T

    def add_rough_scores(self, scores: Float64, query: TermQuery, weights: Float64) -> float:
        """Reading all output vectors takes most of a list's time, and their codes are a quarter."""
        context = self._contexts(query)[0].astype(np.float32)
        new_weight = self.config.new_item_weight
        codes = self._codes
        step = _add_coded(scores[0], context, codes, self._log_counts, weights, new_weight)
        return float(_MOST_STEPS_OFF * step * np.abs(context).sum())

    def scores_of(self, query: TermQuery, items: Ragged, weights: Float64) -> Float64:
        return self._products(query, items) * self._item_weights(items.values, weights)

    def contributions(
        self, query: TermQuery, listed: ListedItems, weights: Float64
    ) -> list[Contributions]:
        """The MLP is a matrix once the history is known, and its backward pass is that matrix."""
        mlp = ResidualMLP(self._parameters)
        mlp.forward(self._pooled(query)[listed.owners])
        outputs = self._outputs[listed.items] * self._item_weights(listed.items, weights)[:, None]
        by_item = np.asarray(mlp.backward(outputs), np.float64)
        return [EventContributions(listed.products(by_item, self._shares(query)))]

    def event_scores(
        self, query: TermQuery, items: Int32, weights: Float64, shares: Float64
    ) -> Float64:
        by_event = self._shares(query)
        mlp = ResidualMLP(self._parameters)
        mlp.forward(by_event.sum(axis=0))
        context = mlp.backward(np.eye(by_event.shape[1])) @ (shares @ by_event)
        scores = np.zeros(len(items))
        _add_products(scores, context, self._outputs[items], self._item_weights(items, weights))
        return scores

    def signals(self, query: TermQuery, candidates: Ragged, n_weights: int) -> Float64:
        products = self._products(query, candidates)
        return np.column_stack([products, products * self._log_counts[candidates.values]])

    @derived_by_item
    def inputs(self, start: int) -> Float32:
        """Each item's input vector."""
        return self._embedded("inputs", start)

    @derived_by_item
    def _outputs(self, start: int) -> Float32:
        """The output vectors are centred, so that the item of an average event scores 0."""
        outputs = self._embedded("outputs", start)
        outputs -= self._centre
        return outputs

    @derived_by_item
    def _codes(self, start: int) -> _Codes:
        outputs = self._outputs[start:]
        codes = _Codes(np.empty(outputs.shape, np.int8), np.empty(len(outputs), np.float32))
        for part in slices(len(outputs), _ITEMS_AT_ONCE):
            steps = np.abs(outputs[part]).max(axis=1) / _LARGEST_CODE
            codes.multiples[part] = np.rint(outputs[part] / np.where(steps, steps, 1)[:, None])
            codes.steps[part] = steps
        return codes

    @derived_once
    def _centre(self) -> Float64:
        chosen = np.flatnonzero(self.context.item_counts).astype(np.int32)
        outputs = embed(self.state["parameters"]["outputs"], self._rows, chosen)
        return np.asarray(np.einsum("i,ij", self.context.item_shares[chosen], outputs))

    def _products(self, query: TermQuery, items: Ragged) -> Float64:
        """Each user's context times the vectors of their row of items."""
        contexts = enumerate(self._contexts(query))
        by_user = [self._outputs[items.row(person)] @ context for person, context in contexts]
        return np.concatenate([np.empty(0), *by_user])

    def _item_weights(self, items: Int32 | slice, weights: Float64) -> Float64:
        """The vector of an item with more events is trusted more."""
        weight, trust = weights
        log_counts = self._log_counts[items]
        return np.where(log_counts, weight + trust * log_counts, self.config.new_item_weight)

    @derived_by_item
    def _log_counts(self, start: int) -> Float64:
        return np.asarray(np.log1p(self.context.item_counts[start:]))

    @cached_property
    def _parameters(self) -> State:
        """The parameters of pooling and of the MLP, in double precision."""
        trained = self.state["parameters"]
        return {name: trained[name].astype(np.float64) for name in ("mixes", "down", "up")}

    @cached_property
    def _rows(self) -> SparseMatrix:
        return embedding_rows(self.context.features, **self.state["layout"])

    def _embedded(self, name: str, start: int) -> Float32:
        table = self.state["parameters"][name]
        items = self.context.catalogue.all_items
        if start == 0:
            return embed(table, self._rows, items)
        # An item that came after the fit has no row of its own.
        layout = self.state["layout"]
        later = self.context.features.select(items[start:])
        rows = later.weighted(layout["rarities"], columns=layout["shared"], unit_length=True)
        return embed(table[len(layout["own"]) :], rows, items[: later.n_items])

    def _event_weights(self, query: TermQuery) -> Float64:
        decays = query.weighting.decays(self.context.network.decays)
        return query.by_position(query.events.weights, decays, POOLING_POWER)

    def _shares(self, query: TermQuery) -> Float64:
        """Each event's share (row) of its history's pooled vector."""
        shares = self._event_weights(query) @ self._parameters["mixes"]
        shares *= self.inputs[query.events.histories.values]
        return np.asarray(shares)

    def _pooled(self, query: TermQuery) -> Float64:
        histories = query.events.histories
        return pool(histories, self._event_weights(query), self.inputs, self._parameters["mixes"])

    def _contexts(self, query: TermQuery) -> Floats:
        return ResidualMLP(self._parameters).forward(self._pooled(query))


@float_kernel
def _add_products(scores: Float64, context: Float64, outputs: Float32, weights: Float64) -> None:
    for item in range(len(outputs)):
        total = 0.0
        for d in range(len(context)):
            total += context[d] * outputs[item, d]
        scores[item] += weights[item] * total


@float_kernel
def _add_coded(
    scores: Float64,
    context: Float32,
    codes: _Codes,
    log_counts: Float64,
    weights: Float64,
    new_item_weight: float,
) -> float:
    """Add each item's product, weighted as by `_item_weights`. Return the largest weighted step."""
    multiples, steps = codes
    largest = 0.0
    for item in range(len(steps)):
        total = np.float32(0)
        for d in range(len(context)):
            total += context[d] * np.float32(multiples[item, d])
        trusted = weights[0] + weights[1] * log_counts[item]
        step = steps[item] * (trusted if log_counts[item] else new_item_weight)
        scores[item] += step * total
        largest = max(largest, abs(step))
    return largest
