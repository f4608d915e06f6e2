"""Fitting `taste`: vectors first, then the weights of all terms on events held back from them."""

import numpy as np
from threadpoolctl import threadpool_limits

from kgmotif import progress
from kgmotif.arrays import Float32, Float64
from kgmotif.compiled import in_threads, slices
from kgmotif.data.dataset import Dataset
from kgmotif.models.histories import Histories
from kgmotif.models.storage import State
from kgmotif.models.taste.calibration import HeldOut, Weights, choose_rivals, fit_weights, hold_out
from kgmotif.models.taste.embedding import Features
from kgmotif.models.taste.patterns import PatternTerm
from kgmotif.models.taste.training import Schedule, Trainer
from kgmotif.models.taste.vectors import Vectors
from kgmotif.profiles.facts import ItemFacts
from kgmotif.profiles.rates import Rates, item_shares, relation_salience

_DECAYS = (0.5, 0.85, 0.97, 0.998)
_PATTERN_DECAY = 0.9
# A vector for a rarer fact would act as an item's id. Such facts speak through patterns alone.
_LEAST_ITEMS_FOR_A_VECTOR = 10
# The last epochs see the held-back events too, so that no event is lost to the model.
_SHARE_OF_EPOCHS_ON_ALL_EVENTS = 0.15
_SCORES_AT_ONCE = 1 << 20


def fit_taste(
    data: Dataset, histories: Histories, width: int, epochs: int | None, seed: int
) -> State:
    random = np.random.default_rng(seed)
    is_timed, counts = data.interactions.is_timed, data.interactions.item_counts()
    if not is_timed:
        histories = histories.shuffled(random)
    held_out = hold_out(histories, random)
    earlier = histories.keep(held_out.is_training)

    facts = ItemFacts.of(data)
    shared = np.flatnonzero(facts.by_fact.lengths >= _LEAST_ITEMS_FOR_A_VECTOR)
    rarities = np.log1p(len(counts) / facts.by_fact.lengths[shared])
    layout = {"own": np.flatnonzero(counts), "shared": shared, "rarities": rarities}
    features = Features.of(facts, **layout)
    liked = histories.items.keep(histories.is_liked)
    salience = relation_salience(facts, liked)
    decays = np.array(_DECAYS if is_timed else [1.0])
    pattern_decay = _PATTERN_DECAY if is_timed else 1.0

    schedule = Schedule.suited_to(len(data.interactions), len(layout["own"]), epochs)
    trainer = Trainer(features, counts, decays, width, schedule, random)
    tables = {name: getattr(trainer, name).values for name in ("inputs", "outputs", "mixes")}
    first_epochs = int(schedule.epochs * (1 - _SHARE_OF_EPOCHS_ON_ALL_EVENTS))
    with progress.task("Training", schedule.epochs) as advance:
        trainer.train(earlier, range(first_epochs), is_timed, advance)
        # Popularity is counted without the held-back events, or it would predict them too well.
        shares = item_shares(earlier.items.keep(earlier.is_liked), len(counts))
        weights = _calibrate(
            held_out,
            Vectors.of(features, **tables, decays=decays),
            np.log1p(np.bincount(earlier.items.values, minlength=len(counts))),
            PatternTerm(facts, Rates.of(facts, shares, salience), pattern_decay),
            seed,
        )
        trainer.train(histories, range(first_epochs, schedule.epochs), is_timed, advance)
    return {
        "fact_keys": facts.keys,
        "features": layout,
        "vectors": {**tables, "decays": decays},
        "rates": {"item_shares": item_shares(liked, len(counts)), "salience": salience},
        "pattern_decay": pattern_decay,
        "weights": weights._asdict(),
    }


def _calibrate(
    held_out: HeldOut, vectors: Vectors, log_counts: Float64, patterns: PatternTerm, seed: int
) -> Weights:
    def examples(part: slice) -> list[tuple[Float32, Float32]]:
        random = np.random.default_rng([seed, part.start])
        histories, rows = held_out.histories.between(part), []
        for example, affinity in enumerate(vectors.affinities(histories)):
            history, item = histories.one(example), held_out.items[part.start + example]
            scores = affinity + vectors.biases + log_counts
            items, log_weights = choose_rivals(scores, item, history.items, random)
            of_items = [affinity[items], vectors.biases[items], log_counts[items]]
            terms = np.column_stack([*of_items, patterns.strengths(history, items)])
            padded = np.zeros((len(log_weights), terms.shape[1]), np.float32)
            padded[: len(terms)] = terms
            rows.append((padded, log_weights))
        return rows

    parts = slices(len(held_out.items), min(128, _SCORES_AT_ONCE // len(log_counts) + 1))
    with threadpool_limits(1):
        rows = [row for part in in_threads(examples, parts, "Weighing patterns") for row in part]
        return fit_weights([row[0] for row in rows], [row[1] for row in rows], patterns.n_groups)
