"""How each kind of result looks in each format."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import polars as pl

from kgmotif.cli.output import Result
from kgmotif.cli.terminal import aligned
from kgmotif.explain.results import signed

if TYPE_CHECKING:
    from kgmotif.explain.results import Explanation
    from kgmotif.features.profiles import Profiles
    from kgmotif.schemas import ProfilePatternDict


def recommendations(batches: Iterable[pl.DataFrame], nameless: str = "this history") -> Result:
    """The views of `Model.recommend_batches`. `nameless` is what to call someone with no id."""

    def lines() -> Iterator[str]:
        for batch in batches:
            if batch.is_empty():
                yield "Nothing is left to recommend."
            for (user,), table in batch.group_by("user", maintain_order=True):
                yield f"For {nameless if user is None else _whom(user)}:"
                for row in table.iter_rows(named=True):
                    yield _entry(row)
                    yield from _reason_lines(row)
                yield ""

    return Result(lambda: batches, flat=lambda: map(_with_flat_reasons, batches), lines=lines)


def audience(table: pl.DataFrame) -> Result:
    """The views of `Model.audience`."""

    def lines() -> Iterator[str]:
        if table.is_empty():
            yield "No user may be shown that."
        for (_, label), rows in table.group_by("item", "label", maintain_order=True):
            yield f"The audience of {label}:"
            for row in rows.iter_rows(named=True):
                probability = row["probability"]
                chance = "" if probability is None else f"  probability {probability:.3g}"
                yield f"{row['rank']:>3}. user {row['user']}{chance}  score {row['score']:.3f}"
                yield from _reason_lines(row)
            yield ""

    return Result(lambda: [table], flat=lambda: [_with_flat_reasons(table)], lines=lines)


def _with_flat_reasons(table: pl.DataFrame) -> pl.DataFrame:
    field = pl.element().struct.field
    worded = pl.format("{} ({})", field("text"), field("contribution").round(3))
    return table.with_columns(pl.col("reasons").list.eval(worded).list.join(" | "))


def _reason_lines(row: dict[str, Any]) -> Iterator[str]:
    for reason in row["reasons"]:
        yield f"    {signed(reason['contribution']):>8}  {reason['text']}"


def _entry(row: dict[str, Any]) -> str:
    own_id = f"  [{row['item']}]" if row["item"] != row["label"] else ""
    return f"{row['rank']:>3}. {row['label']}{own_id}  score {row['score']:.3f}"


def similar(table: pl.DataFrame) -> Result:
    """The views of `Model.similar`."""

    def flat() -> list[pl.DataFrame]:
        names = pl.col("facts").list.eval(pl.element().struct.field("name"))
        return [table.with_columns(names.list.join("|"))]

    def lines() -> Iterator[str]:
        if table.is_empty():
            yield "No similar item was found."
        for row in table.iter_rows(named=True):
            yield from (_entry(row), f"     {row['text']}")

    return Result(lambda: [table], flat=flat, lines=lines)


def _whom(user: str | None) -> str:
    return "this history" if user is None else f"user {user}"


def explanation(explained: "Explanation") -> Result:
    """The views of `Model.explain`. As a table, it has a row for each reason and each note."""

    def frames() -> list[pl.DataFrame]:
        pair = (explained.user, explained.item)
        rows: list[tuple[Any, ...]] = []
        for reason in explained.reasons:
            evidence = "|".join(reason.evidence)
            rows.append((*pair, reason.kind, reason.text, reason.contribution, evidence))
        for note in explained.notes:
            rows.append((*pair, note.kind, note.text, None, None))
        text = dict.fromkeys(["user", "item", "kind", "text"], pl.String())
        schema = text | {"contribution": pl.Float64(), "evidence": pl.String()}
        return [pl.DataFrame(rows, schema=schema, orient="row")]

    return Result(frames, records=lambda: [explained.to_dict()], lines=explained.lines)


def profiles(found: "Profiles") -> Result:
    """The views of `Model.profiles` and `mine_profiles`."""

    def flat() -> Iterator[pl.DataFrame]:
        for profile in found:
            yield profile.to_frame().with_columns(pl.col("evidence").list.join("|"))

    def records() -> Iterator["ProfilePatternDict"]:
        for profile in found:
            yield from profile.to_dicts()

    def lines() -> Iterator[str]:
        for profile in found:
            yield f"Profile of {_whom(profile.user)}:"
            if len(profile) == 0:
                yield "No pattern recurs often enough."
            elif profile[0].weight is None:
                yield from (f"  {pattern.text}" for pattern in profile)
            else:
                rows = ((pattern.weight, pattern.text) for pattern in profile)
                yield from aligned(["weight", "pattern"], rows)
            yield ""

    return Result(found.frames, flat=flat, records=records, lines=lines)
