"""Models side by side on one split."""

import time
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.errors import InputError, require_at_least, unknown_name
from kgmotif.evaluation.control import TWIN_SUFFIX, with_shuffled_graph
from kgmotif.evaluation.metrics import Figures, main_cut_off
from kgmotif.evaluation.ranks import ranking_tasks
from kgmotif.evaluation.ratings import RatingTask
from kgmotif.evaluation.reasons import ReasonsTask
from kgmotif.evaluation.splits import Split, split
from kgmotif.models.rating.rater import RatingScorer
from kgmotif.recommend.model import Model, check_fittable, with_items
from kgmotif.recommend.registry import model_named
from kgmotif.schemas import Seen

CUT_OFFS = (5, 10, 20)
TASKS = ("ranking", "rating", "reasons")
_FLOATS = ("value", "low", "high", "difference", "difference_low", "difference_high", "fit_seconds")
_SCHEMA = (
    dict.fromkeys(("model", "task", "metric"), pl.String())
    | dict.fromkeys(("k", "users"), pl.Int64())
    | dict.fromkeys(_FLOATS, pl.Float64())
    | {"seen": pl.String()}
)

Models = Iterable[Model | str] | Mapping[str, Model | str]


def evaluate(
    data: Dataset | Split,
    models: Models | None = None,
    *,
    task: str | None = None,
    seen: Seen | None = None,
    shuffled_graph: bool = False,
    ks: Sequence[int] = CUT_OFFS,
    negatives: int = 99,
    reason_users: int = 200,
    seed: int = 0,
) -> pl.DataFrame:
    """Fit each model on one split's training events, and measure it on the test events.

    Args:
        data: A result of `split`, or a dataset, which is then split by the default protocol.
        models: Names, or models, which are left as they are. A mapping gives them titles.
            By default `taste`, and `trending` and `own-frequent` where they apply.
        task: Only one of "ranking", "rating" and "reasons". By default all that a model can do.
        seen: What the ranking "full" is of: items new to the user ("exclude"), repeats ("only") or
            both ("allow"). By default new items, and if there are repeats, the other two are
            added as the rankings "repeats" and "all".
        shuffled_graph: Whether each model that uses the graph gets a twin, which is fitted on a
            graph in which each item has the facts and the text of another.
        ks: Cut-offs. Reasons are measured at the one nearest to 10.
        negatives: How many unseen items the "sampled" ranking draws. "full" uses all.
        reason_users: At most this many users' reasons are measured.
        seed: For the split of a dataset, the samples, and the models that are given by name.

    Returns:
        A row for each model, task, metric and k. `low` and `high` are a 95% interval.
        `difference` is from the first model that has the figure, with a paired interval.
        A twin's is from its own model.

    Raises:
        InputError: If there is no model, a model cannot do the task, a number is out of range,
            the split leaves nothing to measure, or there is no graph to shuffle.
        UnknownIdError: If a model, the task or the rule for seen items has no such name.
    """
    require_at_least(1, k=min(ks, default=0), negatives=negatives, reason_users=reason_users)
    require_at_least(0, seed=seed)
    titled = None if models is None else checked_models(models, task, seed)
    held = data if isinstance(data, Split) else split(data, seed=seed)
    titled = titled or checked_models(_default_models(held, task, seen), task, seed)
    control = _control(held, titled.values(), seed) if shuffled_graph else None
    has_raters = any(model.scorer_class.predicts_ratings for model in titled.values())
    rankings = ranking_tasks(held, seen, negatives, seed) if task in (None, "ranking") else []
    rating = RatingTask(held) if task in (None, "rating") and has_raters else None
    reasons = ReasonsTask(held, reason_users, seed) if task in (None, "reasons") else None
    seen_in = {"sampled": "exclude"} | {ranking.name: ranking.seen for ranking in rankings}

    def measure(model: Model, on: Split) -> tuple[Figures, float]:
        start = time.perf_counter()
        fitted = type(model)(**model.settings).fit(on.train)
        seconds = time.perf_counter() - start
        fitted = with_items(fitted, on.known)
        figures: Figures = {}
        for ranking in rankings:
            figures |= ranking.figures(fitted.scorer, sorted(set(ks)))
        if rating and isinstance(fitted.scorer, RatingScorer):
            figures |= rating.figures(fitted.scorer)
        if reasons:
            figures |= reasons.figures(fitted, main_cut_off(ks))
        return figures, seconds

    rows = []
    first: Figures = {}
    for title, model in titled.items():
        figures, seconds = measure(model, held)
        rows += _rows(title, figures, seconds, first, seen_in)
        first = figures | first
        if control and model.scorer_class.uses_graph:
            rows += _rows(title + TWIN_SUFFIX, *measure(model, control), figures, seen_in)
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _default_models(held: Split, task: str | None, seen: Seen | None) -> list[str]:
    """The default model, and the baselines that are hard to beat on this split."""
    if task == "rating":
        return ["taste-rating", "usual-rating"]
    names = ["taste"]
    if task == "reasons":
        return names
    if held.protocol in ("later", None) and held.train.interactions.log.is_dated:
        names.append("trending")
    if len(held.repeats) and seen != "exclude":
        names.append("own-frequent")
    return names


def _control(held: Split, models: Iterable[Model], seed: int) -> Split:
    if not any(model.scorer_class.uses_graph for model in models):
        raise InputError("None of these models uses the graph, so shuffling it would show nothing.")
    return with_shuffled_graph(held, seed)


def _rows(
    title: str, figures: Figures, seconds: float, others: Figures, seen_in: Mapping[str, str]
) -> list[tuple[object, ...]]:
    """One model's rows of the table, with its differences from the other figures."""
    rows: list[tuple[object, ...]] = []
    for key, figure in figures.items():
        gap = figure.minus(others[key]) if key in others else None
        paired = (None, None, None) if gap is None else (gap.value, *gap.interval())
        users = len(figure.influences) or None
        measured = (users, figure.value, *figure.interval(), *paired)
        rows.append((title, *key, *measured, seconds, seen_in.get(key[0])))
    return rows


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
