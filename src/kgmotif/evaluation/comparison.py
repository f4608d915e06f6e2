"""Models side by side on one split."""

import time
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.errors import InputError, require_at_least, unknown_name
from kgmotif.evaluation.metrics import Figures, main_cut_off
from kgmotif.evaluation.ranks import RankingTask
from kgmotif.evaluation.ratings import RatingTask
from kgmotif.evaluation.reasons import ReasonsTask
from kgmotif.evaluation.splits import Split, split
from kgmotif.models.rating.rater import RatingScorer
from kgmotif.recommend.model import Model, check_fittable, with_items
from kgmotif.recommend.registry import model_named

CUT_OFFS = (5, 10, 20)
TASKS = ("ranking", "rating", "reasons")
_FLOATS = ("value", "low", "high", "difference", "difference_low", "difference_high", "fit_seconds")
_SCHEMA = (
    dict.fromkeys(("model", "task", "metric"), pl.String())
    | dict.fromkeys(("k", "users"), pl.Int64())
    | dict.fromkeys(_FLOATS, pl.Float64())
)

Models = Iterable[Model | str] | Mapping[str, Model | str]


def evaluate(
    data: Dataset | Split,
    models: Models,
    *,
    task: str | None = None,
    ks: Sequence[int] = CUT_OFFS,
    negatives: int = 99,
    reason_users: int = 200,
    seed: int = 0,
) -> pl.DataFrame:
    """Fit each model on one split's training events, and measure it on the test events.

    Args:
        data: A result of `split`, or a dataset, whose users then each lose their last event.
        models: Names, or models, which are left as they are. A mapping gives them titles.
        task: Only one of "ranking", "rating" and "reasons". By default all that a model can do.
        ks: Cut-offs. Reasons are measured at the one nearest to 10.
        negatives: How many unseen items the "sampled" ranking draws. "full" uses all.
        reason_users: At most this many users' reasons are measured.
        seed: For the split of a dataset, the samples, and the models that are given by name.

    Returns:
        A row for each model, task, metric and k. `low` and `high` are a 95% interval.
        `difference` is from the first model that has the figure, with a paired interval.

    Raises:
        InputError: If there is no model, a model cannot do the task, a number is out of range, or
            the split leaves nothing to measure.
        UnknownIdError: If a model or the task has no such name.
    """
    require_at_least(1, k=min(ks, default=0), negatives=negatives, reason_users=reason_users)
    require_at_least(0, seed=seed)
    titled = checked_models(models, task, seed)
    held = data if isinstance(data, Split) else split(data, seed=seed)
    has_raters = any(model.scorer_class.predicts_ratings for model in titled.values())
    ranking = RankingTask(held, negatives, seed) if task in (None, "ranking") else None
    rating = RatingTask(held) if task in (None, "rating") and has_raters else None
    reasons = ReasonsTask(held, reason_users, seed) if task in (None, "reasons") else None

    rows = []
    first: Figures = {}
    for title, model in titled.items():
        start = time.perf_counter()
        fitted = type(model)(**model.settings).fit(held.train)
        seconds = time.perf_counter() - start
        fitted = with_items(fitted, held.known)
        figures = ranking.figures(fitted.scorer, sorted(set(ks))) if ranking else {}
        if rating and isinstance(fitted.scorer, RatingScorer):
            figures |= rating.figures(fitted.scorer)
        if reasons:
            figures |= reasons.figures(fitted, main_cut_off(ks))
        for key, figure in figures.items():
            gap = figure.minus(first[key]) if key in first else None
            first.setdefault(key, figure)
            paired = (None, None, None) if gap is None else (gap.value, *gap.interval())
            users = len(figure.influences) or None
            rows.append((title, *key, users, figure.value, *figure.interval(), *paired, seconds))
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def checked_models(models: Models, task: str | None, seed: int) -> dict[str, Model]:
    """The models by title, once it is clear that each can be fitted and can do the task."""
    if task not in (None, *TASKS):
        raise unknown_name("task", str(task), TASKS)
    given = [models] if isinstance(models, str | Model) else models
    each = given.values() if isinstance(given, Mapping) else given
    built = [model_named(model, seed=seed) if isinstance(model, str) else model for model in each]
    if not built:
        raise InputError("Name at least one model to evaluate.")
    for model in built:
        check_fittable(model)
        if task == "rating" and not model.scorer_class.predicts_ratings:
            raise InputError(f"{model.name} predicts no ratings. Leave it out, or the task.")
    if isinstance(given, Mapping):
        return dict(zip(given, built, strict=True))
    names = [model.name for model in built]
    return {model.name if names.count(model.name) == 1 else repr(model): model for model in built}
