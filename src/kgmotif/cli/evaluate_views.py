"""The views of `evaluate`."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from kgmotif.cli.output import Result
from kgmotif.cli.terminal import aligned
from kgmotif.evaluation.control import TWIN_SUFFIX
from kgmotif.evaluation.metrics import main_cut_off

_TASK_TITLES = {"sampled": "Sampled ranking", "rating": "Rating prediction", "reasons": "Reasons"}
_RANKED = {"exclude": "new items", "only": "repeats", "allow": "new items and repeats"}


def comparison_result(table: pl.DataFrame) -> Result:
    """A comparison. For people, each task is a table with a column for each model."""

    def lines() -> Iterator[str]:
        cells = table.with_columns(
            name=pl.coalesce(pl.format("{}@{}", "metric", "k"), "metric"),
            cell=pl.Series([_cell(row) for row in table.iter_rows(named=True)]),
        )
        has_repeats = (table["seen"] != "exclude").any()
        for (task, seen), part in cells.group_by("task", "seen", maintain_order=True):
            wide = part.pivot("model", index="name", values="cell").fill_null("-")
            title = _TASK_TITLES.get(task, "Full ranking")
            if has_repeats and seen is not None:
                title += f" of {_RANKED[seen]}"
            yield f"{title}, for {part['users'][0]:,} users"
            yield from aligned(["", *wide.columns[1:]], wide.iter_rows())
            yield ""
        yield "In brackets: 95% intervals. *: differs from the first model, by a paired interval."
        times = table.select("model", "fit_seconds").unique(maintain_order=True).iter_rows()
        yield "Fit time: " + ", ".join(f"{model} {seconds:.1f} s" for model, seconds in times)
        yield from _worth_of_the_graph(cells)

    return Result(lambda: [table], lines=lines)


def _cell(row: dict[str, Any]) -> str:
    interval = "" if row["low"] is None else f" ({row['low']:.3f}-{row['high']:.3f})"
    return f"{row['value']:.3f}{interval}{' *' if _is_clear(row) else ''}"


def _is_clear(row: dict[str, Any]) -> bool:
    """Whether the interval of a row's difference leaves out 0."""
    return row["difference_low"] is not None and row["difference_low"] * row["difference_high"] > 0


def _worth_of_the_graph(cells: pl.DataFrame) -> Iterator[str]:
    """A sentence for each twin on a shuffled graph, about its first ranking or else its ratings."""
    ks = cells["k"].drop_nulls().to_list() or [0]
    twins = cells.filter(
        pl.col("model").str.ends_with(TWIN_SUFFIX),
        pl.col("metric").is_in(["NDCG", "RMSE"]),
        pl.col("k").is_null() | (pl.col("k") == main_cut_off(ks)),
    )
    for row in twins.unique("model", keep="first", maintain_order=True).iter_rows(named=True):
        real = row["value"] - row["difference"]
        change = f" ({row['difference'] / real:+.0%})" if real else ""
        is_worse = row["difference"] > 0 if row["metric"] == "RMSE" else row["difference"] < 0
        verdict = "Your graph helps." if is_worse else "Your graph does harm here."
        yield (
            f"On a shuffled graph, the {row['name']} of {row['model'].removesuffix(TWIN_SUFFIX)} "
            f"goes from {real:.3f} to {row['value']:.3f}{change}. "
            f"{verdict if _is_clear(row) else 'That may be chance.'}"
        )
