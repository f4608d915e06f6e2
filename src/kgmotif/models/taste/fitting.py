"""Fitting `taste`: vectors first, then the weights of all terms on events held back from them."""

from typing import TYPE_CHECKING

import numpy as np

from kgmotif import progress
from kgmotif.arrays import Float64, Int32, Int64, Rows
from kgmotif.compiled import in_threads, one_blas_thread, slices
from kgmotif.models.ranking import top_items
from kgmotif.models.storage import State
from kgmotif.models.taste.blocks import Blocks, sampled_users
from kgmotif.models.taste.calibration import (
    CANDIDATES,
    USUAL_ITEM_WEIGHTS,
    Example,
    HeldOut,
    Weights,
    fit_weights,
    hold_out,
)
from kgmotif.models.taste.embedding import Features
from kgmotif.models.taste.kinship import Kinship
from kgmotif.models.taste.newcomer_fitting import fit_newcomers
from kgmotif.models.taste.pairs import Pairs
from kgmotif.models.taste.past import Past
from kgmotif.models.taste.patterns import PatternTerm, WeighedPatterns
from kgmotif.models.taste.training import Trainer
from kgmotif.models.taste.vectors import Vectors
from kgmotif.profiles.facts import ItemFacts
from kgmotif.profiles.rates import Rates, item_shares, relation_salience

if TYPE_CHECKING:
    from kgmotif.models.taste.model import Taste

_DECAYS = (0.5, 0.85, 0.97, 0.998)
_PATTERN_DECAY, _KINSHIP_DECAY = 0.9, 0.6
# A vector for a rarer fact would act as an item's id. Such facts speak through patterns alone.
_LEAST_ITEMS_FOR_A_VECTOR = 10
# The last epochs see the held-back events too, so that no event is lost to the model.
_SHARE_OF_EPOCHS_ON_ALL_EVENTS = 0.15
_USERS_TO_LEVEL_BY = 256


def fit_taste(model: "Taste") -> State:
    """All parameters but the users' profiles. `model` has its data and settings.

    The vectors learn from all events, a block at a time. The rest is estimated from a sample of
    the users, which is all of them unless they have tens of millions of events.
    """
    data, schedule, random = model.data, model.schedule, np.random.default_rng(model.seed)
    is_timed, counts = data.interactions.is_timed, model.item_counts
    lengths = data.interactions.histories.lengths
    sample = sampled_users(lengths, random)
    histories = model.histories_of(sample)
    histories = histories if is_timed else histories.shuffled(random)
    held_out = hold_out(histories, is_timed, random)
    held = _keys(sample, histories.items.keep(~held_out.is_training))
    past = model.past(histories)
    earlier_past = model.past(histories.keep(held_out.is_training))
    liked = histories.items.keep(histories.is_liked)
    earlier_liked = histories.items.keep(histories.is_liked & held_out.is_training)
    del histories

    def before_held(users: Int32) -> Past:
        block = model.histories_of(users)
        return model.past(block.keep(~np.isin(_keys(users, block.items), held)))

    facts = ItemFacts.of(data)
    shared = np.flatnonzero(facts.by_fact.lengths >= _LEAST_ITEMS_FOR_A_VECTOR)
    rarities = np.log1p(len(counts) / facts.by_fact.lengths[shared])
    layout = {"own": np.flatnonzero(counts), "shared": shared, "rarities": rarities}
    features = Features.of(facts, **layout)
    salience = relation_salience(facts, liked)
    decays = np.array(_DECAYS if is_timed else [1.0])
    pattern_decay, kinship_decay = (_PATTERN_DECAY, _KINSHIP_DECAY) if is_timed else (1.0, 1.0)

    # Calibration sees nothing that was counted with the held-back events. It would predict them.
    earlier_counts = counts - np.bincount(held_out.items.values, minlength=len(counts))
    trainer = Trainer(
        features, np.maximum(earlier_counts, counts > 0), decays, model.width, schedule, random
    )
    first_epochs = int(schedule.epochs * (1 - _SHARE_OF_EPOCHS_ON_ALL_EVENTS))
    with one_blas_thread():
        with progress.task("Training", schedule.epochs) as advance:
            trainer.train(Blocks(lengths, before_held), range(first_epochs), is_timed, advance)
            rates = Rates.of(facts, item_shares(earlier_liked, len(counts)), salience)
            weights = _calibrate(
                model,
                held_out,
                Vectors.of(features, counts, decays, **trainer.tables),
                Pairs.counted(earlier_past, len(counts), is_timed),
                Kinship(facts, rates, kinship_decay),
                model.pattern_term(facts, rates, model.max_facts, pattern_decay),
                np.log1p(earlier_counts),
            )
            everything = Blocks(lengths, lambda users: model.past(model.histories_of(users)))
            trainer.train(everything, range(first_epochs, schedule.epochs), is_timed, advance)
        # The optimiser's memory is twice that of the tables.
        tables = trainer.tables
        del trainer
        inputs = Vectors.of(features, counts, decays, **tables).inputs
        newcomers = fit_newcomers(past, facts, salience, inputs)
        del inputs
        parameters = {
            "fact_keys": facts.keys,
            "features": layout,
            "vectors": {**tables, "decays": decays},
            "pairs": Pairs.counted(past, len(counts), is_timed).to_state(),
            "rates": {"item_shares": item_shares(liked, len(counts)), "salience": salience},
            "pattern_decay": pattern_decay,
            "kinship_decay": kinship_decay,
            "weights": weights._asdict(),
            "newcomers": newcomers,
        }
        return parameters | {
            "newcomer_level": _newcomer_level(model.restored(data, parameters), random)
        }


def _keys(users: Int32, items: Rows) -> Int64:
    """A number for each pair of a user and an item."""
    return users.astype(np.int64)[items.owners] << 32 | items.values


def _calibrate(
    model: "Taste",
    held_out: HeldOut,
    vectors: Vectors,
    pairs: Pairs,
    kinship: Kinship,
    patterns: PatternTerm,
    log_counts: Float64,
) -> Weights:
    old = np.flatnonzero(log_counts).astype(np.int32)
    size, usual = min(CANDIDATES, len(old)), Weights._make([*USUAL_ITEM_WEIGHTS, np.empty(0)])
    usual_trust = usual.vectors + usual.trust * log_counts
    usual_priors = usual.bias * vectors.biases + usual.popularity * log_counts

    def examples(part: slice) -> list[Example]:
        histories = held_out.histories.between(part)
        past = model.past(histories)
        affinities = vectors.affinities(past)
        paired, akin = np.zeros((2, *affinities.shape))
        pairs.add_scores(paired, past, 1.0)
        kinship.add_scores(akin, past, 1.0)
        found = []
        for row in range(histories.n_users):
            own, history = affinities[row], histories.one(row)
            scores = own * usual_trust + usual_priors
            scores += usual.pairs * paired[row] + usual.kinship * akin[row]
            seen = history.alone().items
            items = top_items(scores[None], seen, old, model.tie_places, size).values
            if (is_chosen := np.isin(items, held_out.items.row(part.start + row))).any():
                plain = (own, own, paired[row], akin[row], vectors.biases, log_counts)
                strengths = patterns.strengths(history, items)
                terms = np.column_stack([*(each[items] for each in plain), strengths])
                terms[:, Weights._fields.index("trust")] *= log_counts[items]
                found.append(Example((terms - terms.mean(axis=0)).astype(np.float32), is_chosen))
        return found

    parts = in_threads(examples, model.blocks(held_out.items.n_rows), "Weighing the terms")
    return fit_weights(
        [each for part in parts for each in part],
        patterns.n_groups,
        model.data.interactions.is_timed,
    )


def _newcomer_level(model: "Taste", random: np.random.Generator) -> float:
    """What to add to the scores of new items, so that old ones scored as new keep their odds."""
    active = np.flatnonzero(model.data.interactions.histories.lengths)
    histories = model.histories_of(random.permutation(active)[:_USERS_TO_LEVEL_BY])
    old, gaps = np.flatnonzero(model.item_counts).astype(np.int32), []
    as_new = model.parts.as_newcomers(old)
    for part in model.blocks(histories.n_users):
        past = model.past(histories.between(part))
        akin = np.zeros((past.items.n_rows, len(model.item_counts)))
        model.parts.kinship.add_scores(akin, past, model.parts.weights.kinship)
        ways = (
            (model.parts.linked(past) + model.parts.old_priors)[:, old],
            akin[:, old] + as_new.affinities(past) + as_new.priors,
        )
        for scores in ways:
            scores[past.items.owners, np.searchsorted(old, past.items.values)] = -1e3
        gaps.append(np.subtract(*(np.logaddexp.reduce(scores, axis=1) for scores in ways)))
    return float(np.median(np.concatenate(gaps)))


def weighed_profiles(model: "Taste", users: Int32) -> WeighedPatterns:
    """What a model with all its other parameters stores of these users."""
    patterns, by_group = model.parts.patterns, model.parts.weights.strengths

    def mine(part: slice) -> WeighedPatterns:
        return patterns.mined(model.histories_of(users[part]), by_group)

    return WeighedPatterns.stack(list(in_threads(mine, slices(len(users), 256), "Mining profiles")))
