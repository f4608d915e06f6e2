"""A time-boxed search for better settings of `taste`, on a validation split, with Optuna."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from kgmotif import progress
from kgmotif.data.dataset import Dataset
from kgmotif.errors import InputError
from kgmotif.evaluation.metrics import Figure
from kgmotif.evaluation.ranks import RankingTask, ranking_tasks
from kgmotif.evaluation.splits import split
from kgmotif.extras import require_extra
from kgmotif.recommend.builtin import Taste
from kgmotif.recommend.model import Model, check_fittable, untrained_scorer, with_scorer

SECONDS = 300
_K = 10
_MOST_PASSED_OVER = 20

log = logging.getLogger(__name__)


def tune(data: Dataset, model: Model | None = None, *, seconds: float = SECONDS) -> Taste:
    """An unfitted `taste` with the settings that rank held-back events of `data` best.

    The first trial has the settings of `model`, which stay unless another is clearly better.
    Later trials start only if they should end in time, so the result depends on the machine.

    Args:
        data: The events and graph to tune on.
        model: A `Taste`. Settings that it changes from their defaults are not searched.
        seconds: How long to search. The first trial runs however long it takes.

    Returns:
        A `Taste` with the chosen settings, ready to be fitted.

    Raises:
        InputError: If the model is no `Taste`, `seconds` is not above 0, the events are too few to
            hold some back, or the extra `tune` is not installed.
    """
    given = checked_for_tuning(model or Taste(), seconds)
    import optuna

    deadline = time.monotonic() + seconds
    task = _validation(data, given.seed)
    defaults = Taste().settings
    held = task.split
    untrained = with_scorer(given, untrained_scorer(given, held.train))
    usual = given.settings | asdict(untrained.schedule)
    space = _space(usual["epochs"])
    space = {name: each for name, each in space.items() if given.settings[name] == defaults[name]}

    def measure(settings: dict[str, Any]) -> Figure:
        with _quietly():
            fitted = Taste(**given.settings | settings).fit(held.train)
            figures = task.figures(fitted.scorer.with_items(held.known), [_K])
        return figures[task.name, "NDCG", _K]

    start = time.monotonic()
    first = measure({})
    best = first
    seconds_per_work = (time.monotonic() - start) / _work(usual)
    chosen = {}
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=given.seed, n_startup_trials=6)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    n_trials = 1
    n_passed_over = 0
    with progress.task("Tuning", int(seconds)) as advance:
        while space and n_passed_over < _MOST_PASSED_OVER:
            trial = study.ask(space)
            start = time.monotonic()
            settings = {name: _as_printed(value) for name, value in trial.params.items()}
            if start + seconds_per_work * _work(usual | settings) > deadline:
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
                n_passed_over += 1
                continue
            figure = measure(settings)
            n_trials += 1
            study.tell(trial, figure.value)
            advance(int(time.monotonic()) - int(start))
            # The best of many trials is partly luck, so a gain must pass its paired interval.
            if figure.value > best.value and (figure.minus(first).interval()[0] or 0) > 0:
                best = figure
                chosen = settings
    found = ",".join(f"{name}={value}" for name, value in chosen.items())
    verdict = f"{best.value:.4f} with taste:{found}" if chosen else "and none was clearly better"
    log.info(f"Tuning: {n_trials:,} tried. NDCG@{_K} was {first.value:.4f} at first, {verdict}.")
    return Taste(**given.settings | chosen)


def checked_for_tuning(model: Model, seconds: float) -> Taste:
    """The model, once it is clear that it can be tuned in this time."""
    if not isinstance(model, Taste):
        raise InputError(f"Only taste can be tuned, not {model.name}.")
    if not 0 < seconds < float("inf"):
        raise InputError(f"Give tuning a number of seconds above 0, not {seconds}.")
    require_extra("tune", "Tuning")
    check_fittable(model)
    return model


def _validation(data: Dataset, seed: int) -> RankingTask:
    """The first ranking that `evaluate` gives by default. Untimed events are drawn at random."""
    protocol = None if data.interactions.is_timed else "random"
    try:
        return ranking_tasks(split(data, protocol, seed=seed), None, 1, seed)[0]
    except InputError:
        raise InputError("The events are too few to hold some back. Fit without tuning.") from None


def _space(usual_epochs: int) -> dict[str, Any]:
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    return {
        "width": CategoricalDistribution([32, 64, 128, 256]),
        "blend_width": CategoricalDistribution([0, 64, 128, 256]),
        "epochs": IntDistribution(max(2, usual_epochs // 3), 2 * usual_epochs, log=True),
        "learning_rate": FloatDistribution(0.002, 0.03, log=True),
        "dropout": FloatDistribution(0, 0.7),
        "weight_decay": FloatDistribution(0.02, 1.5, log=True),
    }


def _as_printed(value: float) -> Any:
    """A value short enough to type, so that the printed settings give the model that was tried."""
    return value if isinstance(value, int) else float(f"{value:.3g}")


def _work(settings: dict[str, Any]) -> float:
    """A number roughly in proportion to the time of a fit. A quarter of it is not training."""
    by_epoch = settings["width"] * (settings["negatives"] + 2 * settings["blend_width"])
    return float(settings["epochs"] * by_epoch + 4 * 128 * settings["negatives"])


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence the notes of models within the block, since each fit would repeat them."""
    models = logging.getLogger("kgmotif.models")
    level = models.level
    models.setLevel(logging.WARNING)
    try:
        yield
    finally:
        models.setLevel(level)
