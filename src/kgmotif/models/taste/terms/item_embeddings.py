"""The term of learned vectors: a past item's input vector times the item's output vector."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Ragged, SparseMatrix
from kgmotif.compiled import float_kernel, slices
from kgmotif.features.matrix import ItemFeatures
from kgmotif.models.contributions import Contributions, EventContributions
from kgmotif.models.storage import State
from kgmotif.models.taste.network.batches import Batches
from kgmotif.models.taste.network.config import TrainingConfig
from kgmotif.models.taste.network.layers import Floats, ResidualMLP, embed
from kgmotif.models.taste.network.model import Architecture, NextItemNetwork
from kgmotif.models.taste.network.pooling import POOLING_POWER, pool
from kgmotif.models.taste.network.trainer import Trainer
from kgmotif.models.taste.settings import TasteSettings
from kgmotif.models.taste.term import Stage, Term, TermContext, WeightPrior
from kgmotif.models.user_batch import UserBatch

# Their double-precision copy stays in the cache. That of a million items would take a gigabyte.
_ITEMS_AT_ONCE = 512


@dataclass(frozen=True)
class ItemEmbeddingsConfig:
    """The constants of `ItemEmbeddings`.

    Attributes:
        training: How long and how hard to train.
        width: The length of the vectors.
        decays: A history is pooled at each of these rates of forgetting.
        least_items: A feature of fewer items gets no vector, since that would act as an item's id.
        bias_scale: What an output vector's first dimension is multiplied by, to give its bias.
        new_item_weight: The weight for an item with no events, whose vector is that of its
            features alone and claims too much.
        usual_weight: Where stacking starts the weight for other items.
        least_weight: The lower bound of that weight.
        usual_trust: Where stacking starts what the weight gains with the log of an item's count.
    """

    training: TrainingConfig = field(default_factory=TrainingConfig)
    width: int = 128
    decays: tuple[float, ...] = (0.5, 0.85, 0.97, 0.998)
    least_items: int = 10
    bias_scale: float = 3.0
    new_item_weight: float = 0.15
    usual_weight: float = 0.3
    least_weight: float = 0.05
    usual_trust: float = 0.05


class ItemEmbeddings(Term[ItemEmbeddingsConfig]):
    """An item's vectors are its own plus those of its features. `network` trains them.

    Sums are in double precision, so that a score's parts add up however they are grouped.
    """

    name = "item_embeddings"
    config_class = ItemEmbeddingsConfig

    @classmethod
    def configure(cls, settings: TasteSettings, item_counts: Float64) -> ItemEmbeddingsConfig:
        """Training suits the data, but for what the user has set."""
        named = (each.name for each in fields(TrainingConfig))
        given = {name: getattr(settings, name, None) for name in named}
        chosen = {name: value for name, value in given.items() if value is not None}
        training = replace(TrainingConfig.suited_to(item_counts), **chosen)
        return ItemEmbeddingsConfig(training, settings.width)

    @classmethod
    def weight_priors(cls, config: ItemEmbeddingsConfig, context: TermContext) -> list[WeightPrior]:
        return [
            WeightPrior(config.usual_weight, config.least_weight),
            WeightPrior(config.usual_trust),
        ]

    @classmethod
    def fit(cls, config: ItemEmbeddingsConfig, context: TermContext, stage: Stage) -> State:
        """The first stage trains for most of the epochs, and the final stage for the rest."""
        training = config.training
        layout = _table_layout(config, context)
        first_epochs = int(training.epochs * (1 - training.final_share))
        if stage.is_final:
            # Popped, since the optimiser's memory is twice that of the tables.
            trainer, counts = stage.checkpoints.pop(cls.name)
            epochs = range(first_epochs, training.epochs)
        else:
            # An item whose only events are held out must still be drawn as a negative.
            counts = np.maximum(context.item_counts, context.catalogue.item_counts > 0)
            architecture = Architecture(
                _table_rows(context.features, **layout),
                config.width,
                context.weighting.decays(config.decays),
                context.weighting.config.shrinkage,
                config.bias_scale,
            )
            network = NextItemNetwork(architecture, counts, training, stage.random)
            trainer = Trainer(network, training)
            stage.checkpoints[cls.name] = (trainer, counts)
            epochs = range(first_epochs)
        lengths = context.catalogue.data.interactions.histories.lengths
        is_timed = context.weighting.is_timed
        trainer.train(
            Batches(lengths, stage.read, counts, is_timed, training, stage.random), epochs
        )
        return {"layout": layout, "parameters": trainer.network.parameters}

    def add_scores(self, scores: Float64, users: UserBatch) -> None:
        contexts = self._contexts(users)
        outputs = self._outputs_and_biases[0]
        if users.size == 1:
            # BLAS would wake its threads, which costs more than this product.
            _add_products(scores[0], contexts[0], outputs, self._item_weights)
            return
        for part in slices(len(outputs), _ITEMS_AT_ONCE):
            scores[:, part] += contexts @ (outputs[part] * self._item_weights[part, None]).T

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        """The MLP is a matrix once the history is known, and its backward pass is that matrix."""
        mixed_weights = self._event_weights(user) @ self._parameters["mixes"]
        shares = mixed_weights * self.inputs[user.events.histories.values]
        mlp = ResidualMLP(self._parameters)
        mlp.forward(shares.sum(axis=0))
        outputs = self._outputs_and_biases[0][items] * self._item_weights[items, None]
        return [EventContributions(mlp.backward(outputs) @ shares.T)]

    def signals(self, users: UserBatch, candidates: Ragged) -> Float64:
        outputs = self._outputs_and_biases[0]
        by_user = [
            outputs[candidates.row(person)] @ context
            for person, context in enumerate(self._contexts(users))
        ]
        products = np.concatenate(by_user)
        log_counts = np.log1p(self.context.item_counts[candidates.values])
        return np.column_stack([products, products * log_counts])

    @cached_property
    def inputs(self) -> Float32:
        """Each item's input vector."""
        inputs = self._embedded("inputs")
        inputs[:, 0] = 0
        return inputs

    @property
    def biases(self) -> Float64:
        """What training has learned of each item apart from any history."""
        return self._outputs_and_biases[1]

    @cached_property
    def _outputs_and_biases(self) -> tuple[Float32, Float64]:
        """The output vectors are centred, so that the item of an average event scores 0."""
        outputs = self._embedded("outputs")
        biases = self.config.bias_scale * outputs[:, 0].astype(np.float64)
        counts = self.context.catalogue.item_counts
        outputs -= np.einsum("i,ij", counts / counts.sum(), outputs)
        outputs[:, 0] = 0
        return outputs, biases

    @cached_property
    def _item_weights(self) -> Float64:
        """The vector of an item with more events is trusted more."""
        weight, trust = self.weights
        counts = self.context.item_counts
        return np.where(counts, weight + trust * np.log1p(counts), self.config.new_item_weight)

    @cached_property
    def _parameters(self) -> State:
        """The parameters of pooling and of the MLP, in double precision."""
        trained = self.state["parameters"]
        return {name: trained[name].astype(np.float64) for name in ("mixes", "down", "up")}

    @cached_property
    def _rows(self) -> SparseMatrix:
        return _table_rows(self.context.features, **self.state["layout"])

    def _embedded(self, table: str) -> Float32:
        return embed(self.state["parameters"][table], self._rows, self.context.catalogue.all_items)

    def _event_weights(self, users: UserBatch) -> Float64:
        weighting = self.context.weighting
        decays = weighting.decays(self.config.decays)
        return weighting.by_age(users.events.histories, users.events.weights, decays, POOLING_POWER)

    def _contexts(self, users: UserBatch) -> Floats:
        histories = users.events.histories
        pooled = pool(histories, self._event_weights(users), self.inputs, self._parameters["mixes"])
        return ResidualMLP(self._parameters).forward(pooled)


def _table_layout(config: ItemEmbeddingsConfig, context: TermContext) -> State:
    """The items (`own`) and the features (`shared`) that get rows, and the features' weights."""
    sizes = context.features.by_feature.lengths
    shared = np.flatnonzero(sizes >= config.least_items)
    return {
        "own": np.flatnonzero(context.catalogue.item_counts),
        "shared": shared,
        "rarities": np.log1p(len(context.catalogue) / sizes[shared]),
    }


def _table_rows(
    features: ItemFeatures, own: Int32, shared: Int32, rarities: Float64
) -> SparseMatrix:
    """Each item's rows of a table: its own, and then those of its features, at unit length."""
    rows, weights = features.weighted(rarities, columns=shared, unit_length=True)
    items = np.concatenate([own, rows.row_indices])
    table_rows = np.concatenate([np.arange(len(own)), len(own) + rows.values])
    with_own = np.concatenate([np.ones(len(own), np.float32), weights])
    return SparseMatrix.group(items, table_rows, with_own, rows.n_rows)


@float_kernel
def _add_products(scores: Float64, context: Float64, outputs: Float32, weights: Float64) -> None:
    for item in range(len(outputs)):
        total = 0.0
        for d in range(len(context)):
            total += context[d] * outputs[item, d]
        scores[item] += weights[item] * total
