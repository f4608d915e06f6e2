"""Models side by side on one split."""

import time
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.errors import InputError, require_at_least
from kgmotif.evaluation.metrics import METRICS, mean_with_interval
from kgmotif.evaluation.ranks import held_out_ranks, sample_rivals
from kgmotif.evaluation.splits import last_out
from kgmotif.models.base import Model
from kgmotif.models.registry import model_named

CUT_OFFS = (5, 10, 20)
_COLUMNS = ["model", "ranking", "metric", "k", "value", "low", "high", "users", "fit_seconds"]


def evaluate(
    data: Dataset,
    models: Iterable[Model | str] | Mapping[str, Model],
    *,
    ks: Sequence[int] = CUT_OFFS,
    negatives: int = 99,
    ties: str = "auto",
    seed: int = 0,
) -> pl.DataFrame:
    """Hold out each user's last event, fit each model on the rest, and rank the held-out item.

    Args:
        models: Names, or models, which are left as they are. A mapping gives them titles.
        negatives: How many unseen items the "sampled" ranking draws. "full" uses all.
        ties: See `last_out`.

    Returns:
        A row for each model, ranking, metric and k, with its 95% interval from `low` to `high`.
    """
    require_at_least(1, k=min(ks, default=0), negatives=negatives)
    require_at_least(0, seed=seed)
    titled = _titled(models, seed)
    split = last_out(data, ties=ties, seed=seed)
    rivals = sample_rivals(split, negatives, seed)
    rows = []
    for title, model in titled.items():
        start = time.perf_counter()
        fitted = type(model)(**model.settings).fit(split.train)
        seconds = time.perf_counter() - start
        rows += [
            (title, ranking, name, k, *mean_with_interval(metric(ranks, k)), len(ranks), seconds)
            for ranking, ranks in held_out_ranks(fitted, split, rivals).items()
            for name, metric in METRICS.items()
            for k in sorted(set(ks))
        ]
    return pl.DataFrame(rows, schema=_COLUMNS, orient="row")


def _titled(models: Iterable[Model | str] | Mapping[str, Model], seed: int) -> dict[str, Model]:
    if isinstance(models, Mapping):
        return dict(models)
    given = [models] if isinstance(models, str | Model) else list(models)
    built = [model_named(model, seed=seed) if isinstance(model, str) else model for model in given]
    if not built:
        raise InputError("Name at least one model to evaluate.")
    names = [model.name for model in built]
    return {model.name if names.count(model.name) == 1 else repr(model): model for model in built}
