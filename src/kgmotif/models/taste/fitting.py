"""Fitting `taste`.

1. The network trains for most of its epochs without some users' last events. The other terms learn
   without them too, and stacking sets the weights for "next" and "cart" on those events.
2. The network trains for its last epochs, and all terms learn, on all events.
3. For "later", the terms that need no training learn as of the start of each of the last few
   windows of time, and stacking sets their weights on what was chosen in the windows.
"""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.compiled import one_blas_thread
from kgmotif.data.interactions import Interactions
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.paths import guiding_paths
from kgmotif.features.rates import relation_weights
from kgmotif.features.timeline import Timeline
from kgmotif.models.storage import State
from kgmotif.models.taste.config import TasteConfig
from kgmotif.models.taste.examples import HeldOut, later_examples, later_windows
from kgmotif.models.taste.mix import Mix
from kgmotif.models.taste.network.architecture import (
    Architecture,
    MatchLayout,
    embedding_layout,
    embedding_rows,
)
from kgmotif.models.taste.network.batches import Batches
from kgmotif.models.taste.network.model import NextItemNetwork
from kgmotif.models.taste.network.trainer import Trainer
from kgmotif.models.taste.query import TermQuery
from kgmotif.models.taste.sampling import sampled_users
from kgmotif.models.taste.stacking import Priors, Trial, priors_of, stacked, usual_weights
from kgmotif.models.taste.term import Stage, TermContext
from kgmotif.models.taste.traits import Occasion
from kgmotif.models.taste.weighting import EventWeighting
from kgmotif.models.user_batch import UserBatch

_LEVELLING_USERS = 256


def fit_taste(
    config: TasteConfig,
    catalogue: Catalogue,
    events: Interactions,
    weighting: EventWeighting,
    seed: int,
) -> State:
    """All parameters of a model."""
    with one_blas_thread():
        return _Fitting(config, catalogue, events, weighting, seed).run()


class _Fitting:
    """One fit, with the sample and the network that its steps share."""

    def __init__(
        self,
        config: TasteConfig,
        catalogue: Catalogue,
        events: Interactions,
        weighting: EventWeighting,
        seed: int,
    ) -> None:
        self.config = config
        self.events = events
        self.random = np.random.default_rng(seed)
        self.users = sampled_users(events.histories.lengths, config.sample_events, self.random)
        self.sample = events.select(self.users)
        liked = _liked(self.sample)
        catalogue = catalogue.with_paths(guiding_paths(catalogue, liked, config.paths, seed))
        features = catalogue.features
        counts = catalogue.item_counts
        self.context = TermContext(
            catalogue, features, counts, config.traits, weighting, config.network
        )
        if config.traits.is_timed:
            self.log = replace(self.sample.standing(), poor_below=events.poor_below)
        else:
            self.log = self.sample.shuffled(self.random)
        self.relation_weights = relation_weights(features, liked, config.rates)
        self.layout = embedding_layout(features, counts, config.network.least_items)

    def run(self) -> State:
        config = self.config
        training = config.network.training
        first_epochs = int(training.epochs * (1 - training.final_share))
        held_out = HeldOut.of(self.log, config.traits.is_timed, config.holding, self.random)
        earlier = self.log.keep(~held_out.is_held).each_item_once()
        # An item whose only events are held out must still be drawn as a negative.
        counts = np.maximum(self._counts_with(earlier), self.context.item_counts > 0)
        trainer = Trainer(self._new_network(counts), training)
        self._train(trainer, self._reader_of(earlier), counts, range(first_epochs))
        mixes = self._first_mixes(held_out, earlier, self._state_of(trainer.network))

        self._train(trainer, self.events.select, counts, range(first_epochs, training.epochs))
        network = self._state_of(trainer.network)
        # The optimiser's memory is twice that of the tables.
        del trainer
        timeline = Timeline.of(self.events) if config.traits.is_dated else None
        if timeline is not None:
            mixes["later"] = self._stacked(self._later_trials(network, timeline.now), "later")
        context = self._fitted(self.sample, network, [term.name for term in config.terms])
        return {
            "config": config.to_state(),
            "fact_keys": context.features.keys,
            "timeline": None if timeline is None else timeline.to_state(),
            "terms": {term.name: term.state for term in context.terms},
            "mixes": {
                occasion: vars(self._levelled(mix, occasion, context, timeline))
                for occasion, mix in mixes.items()
            },
        }

    def _new_network(self, counts: Float64) -> NextItemNetwork:
        config = self.config.network
        context = self.context
        architecture = Architecture(
            embedding_rows(context.features, **self.layout),
            MatchLayout.of(context.features, config),
            config.width,
            context.weighting.decays(config.decays),
            context.weighting.decays(config.match_decays),
            context.weighting.config.shrinkage,
        )
        return NextItemNetwork(architecture, counts, config.training, self.random)

    def _train(
        self,
        trainer: Trainer,
        read: Callable[[Int32], Interactions],
        counts: Float64,
        epochs: range,
    ) -> None:
        weighting = self.context.weighting
        batches = Batches(
            self.events.histories.lengths,
            lambda users: weighting.weighted(read(users)),
            counts,
            weighting,
            self.config.network.training,
            self.random,
        )
        trainer.train(batches, epochs)

    def _state_of(self, network: NextItemNetwork) -> State:
        parameters = network.parameters
        vectors = {name: np.ascontiguousarray(parameters[name]) for name in parameters}
        del vectors["match"]
        return {
            "layout": self.layout,
            "parameters": vectors,
            "feature_weights": network.feature_weights(),
        }

    def _reader_of(self, earlier: Interactions) -> Callable[[Int32], Interactions]:
        """Gives any users' events, in any sequence of the users, without the held-out ones."""
        rows = np.full(self.events.n_histories, -1)
        rows[self.users] = np.arange(len(self.users))

        def read(users: Int32) -> Interactions:
            is_sampled = rows[users] >= 0
            parts = [
                earlier.select(rows[users[is_sampled]]),
                self.events.select(users[~is_sampled]),
            ]
            return Interactions.stack([replace(part, unmerged=None) for part in parts])

        return read

    def _first_mixes(
        self, held_out: HeldOut, earlier: Interactions, network: State
    ) -> dict[Occasion, Mix]:
        """Nothing here may count a held-out event, or it would predict it."""
        traits = self.config.traits
        examples = {"next": held_out.next_examples()}
        if "cart" in traits.occasions:
            examples["cart"] = held_out.cart_examples(self.config.holding, self.random)
        occasions = [occasion for occasion in traits.occasions if occasion in examples]
        context = self._fitted(earlier, network, self._weighed_terms(occasions))
        timeline = Timeline.of(earlier) if traits.is_dated else None
        return {
            occasion: self._stacked([Trial(examples[occasion], context, timeline)], occasion)
            for occasion in occasions
        }

    def _later_trials(self, network: State, now: float) -> list[Trial]:
        trials = []
        times = self.log.timestamps
        for start, end in later_windows(times, now, self.config.holding):
            earlier = self.log.keep(~(times >= start)).each_item_once()
            window = self.log.keep((times >= start) & (times < end)).each_item_once()
            examples = later_examples(earlier, window, self.config.holding, self.random)
            if len(examples.histories.chosen()):
                context = self._fitted(earlier, network, self._weighed_terms(["later"]))
                trials.append(Trial(examples, context, Timeline(earlier, start)))
        return trials

    def _stacked(self, trials: list[Trial], occasion: Occasion) -> Mix:
        of_new_items = self._priors(occasion, "new items")
        of_own_items = self._priors(occasion, "own items")
        config = self.config.stacking
        if self.config.traits.is_timed:
            return stacked(trials, occasion, of_new_items, of_own_items, config, self.random)
        # Without times, nothing tells that an item came again after the others.
        mix = stacked(trials, occasion, of_new_items, {}, config, self.random)
        return Mix(mix.weights | usual_weights(of_own_items))

    def _levelled(
        self, mix: Mix, occasion: Occasion, context: TermContext, timeline: Timeline | None
    ) -> Mix:
        """The mix with the terms that no held-out event can weigh."""
        active = np.flatnonzero(self.sample.histories.lengths)
        some = self.sample.select(self.random.permutation(active)[:_LEVELLING_USERS])
        query = TermQuery.of(UserBatch.of_visitors(some), occasion, context.weighting, timeline)
        weights = usual_weights(self._priors(occasion, "nothing"))
        for term in context.terms:
            levelled = term.levelled(query, mix.weights) if term.name in weights else None
            if levelled is not None:
                weights[term.name] = levelled
        return replace(mix, weights=mix.weights | weights)

    def _priors(self, occasion: Occasion, weighed_on: str) -> Priors:
        return priors_of(self.config.terms, self.context, occasion, weighed_on)

    def _weighed_terms(self, occasions: list[Occasion]) -> set[str]:
        kinds = ("new items", "own items")
        return {name for each in occasions for kind in kinds for name in self._priors(each, kind)}

    def _fitted(self, sample: Interactions, network: State, names: Collection[str]) -> TermContext:
        """The context with these terms, as they learn from some of the sample's events."""
        context = replace(self.context, item_counts=self._counts_with(sample))
        weighted = context.weighting.weighted(sample)
        stage = Stage(weighted, network, self.relation_weights, self.random)
        for term, config in self.config.terms.items():
            if term.name in names:
                context = context.with_term(term(config, context, term.fit(config, context, stage)))
        return context

    def _counts_with(self, some: Interactions) -> Float64:
        """Each item's number of users, if all had lost the same share of them as the sample."""
        of_sample = self.sample.chosen().item_counts()
        kept = np.where(of_sample > 0, some.chosen().item_counts() / of_sample.clip(1), 1.0)
        return np.asarray(np.round(self.context.item_counts * kept))


def _liked(events: Interactions) -> Ragged:
    return events.histories.keep(events.is_liked)
