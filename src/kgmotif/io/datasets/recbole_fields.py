"""What the fields of RecBole's atomic files hold. RecBole itself is told that by its settings."""

import re
from collections.abc import Callable

import polars as pl

from kgmotif.errors import InputError, quoted
from kgmotif.io.events.columns import ITEM_HEADERS, USER_HEADERS
from kgmotif.io.tables.column_matching import matching
from kgmotif.io.tables.table import Table

_USUAL = {"user": (*USER_HEADERS, ("session id",)), "item": ITEM_HEADERS}
# A label of 0 is a dislike, and must not pass for a plain event.
_DETAILS = {
    "rating": ("rating", "stars", "score", "label"),
    "timestamp": ("timestamp", "(.*_)?(timestamp|time|datetime)", "(.*_)?(date|dt)"),
}
_NAMES = re.compile(r".*(title|name)", re.IGNORECASE)
_LISTS = re.compile(r"(.*_)?(genre|tag|keyword|type|class|categor(y|ies))s?", re.IGNORECASE)
_NEARLY_ALL = 0.9
_NOT_RARELY = 0.05


def name_of(header: str) -> str:
    """A field's name, which is its header without the type."""
    return header.partition(":")[0]


def tokens_of(table: Table) -> list[str]:
    """The fields that may hold ids."""
    return [header for header in table.unused if header.endswith(":token")]


def detail_fields(headers: list[str]) -> dict[str, str]:
    """The fields of ratings and of times, if there are any."""
    fields: dict[str, str] = {}
    for role, patterns in _DETAILS.items():
        for pattern in patterns:
            for header in headers:
                if re.fullmatch(pattern, name_of(header), re.IGNORECASE):
                    fields.setdefault(role, header)
    return fields


def event_ids(log: Table, features: dict[str, Table]) -> dict[str, str]:
    """The fields of the user and the item. `features` has their own tables, if there are any."""
    details = detail_fields(log.unused).values()
    free = [header for header in tokens_of(log) if header not in details]
    found: dict[str, str] = {}
    rules: list[Callable[[str], list[str]]] = [
        lambda role: [header for header in free if header == f"{role}_id:token"],
        lambda role: _shared_keys(free, features[role]) if role in features else [],
        lambda role: [f"{name}:token" for name in matching(_USUAL[role], map(name_of, free))],
        lambda role: _listed_in(log, free, features[role]) if role in features else [],
    ]
    for rule in rules:
        for role in _USUAL:
            if role not in found and len(fitting := rule(role)) == 1:
                found[role] = fitting[0]
                free.remove(fitting[0])
    lacking = [role for role in _USUAL if role not in found]
    left = _likeliest(log, free, len(lacking)) if lacking else []
    if len(left) != len(lacking):
        problem = f"{quoted(left)} could each be" if left[len(lacking) :] else "no field is"
        raise InputError(
            f"{log.origin}: {problem} the {lacking[0]}. "
            f"Give the right one the header '{lacking[0]}_id:token'."
        )
    return found | dict(zip(lacking, left, strict=True))


def _keys_of(table: Table) -> list[str]:
    """The fields that tell the rows of an item or user table apart."""
    least = _NEARLY_ALL * len(table.rows)
    return [header for header in tokens_of(table) if table.rows[header].n_unique() >= least]


def _shared_keys(headers: list[str], table: Table) -> list[str]:
    return [header for header in _keys_of(table) if header in headers]


def _listed_in(log: Table, headers: list[str], table: Table) -> list[str]:
    """The fields whose values are those of a key with another name."""
    keys = [table.rows[key].implode() for key in _keys_of(table)]
    values = {header: log.rows[header].drop_nulls().unique() for header in headers}
    return [
        header
        for header, ids in values.items()
        if any(ids.is_in(key).sum() > _NEARLY_ALL * len(ids) for key in keys)
    ]


def _likeliest(log: Table, headers: list[str], count: int) -> list[str]:
    """The fields that may be a user or an item. At least `count` are kept."""
    rows = log.rows

    def follows_another(header: str) -> bool:
        """Whether a finer field determines this one, as an item does its category."""
        sizes = {other: rows[other].n_unique() for other in headers}
        finer = (other for other in headers if sizes[other] > sizes[header])
        return any(rows.n_unique([other, header]) == sizes[other] for other in finer)

    tests: list[Callable[[str], bool]] = [
        lambda header: name_of(header).lower().endswith("id"),
        # An event's own id, such as a review's, never repeats.
        lambda header: rows[header].n_unique() < len(rows),
        lambda header: not follows_another(header),
    ]
    for test in tests:
        if len(headers) > count and len(kept := list(filter(test, headers))) >= count:
            headers = kept
    return headers


def own_id(table: Table, role: str, in_events: str, ids: pl.Series) -> str:
    """The field of an item or user table that has the events' ids, perhaps under another name."""
    tokens = tokens_of(table)
    for header in (in_events, f"{role}_id:token"):
        if header in tokens:
            return header
    return max(tokens, key=lambda header: ids.is_in(table.rows[header].implode()).sum())


def is_list(header: str, cells: pl.Series) -> bool:
    """Whether spaces part a cell's values. A title or an author is a sequence of tokens too.

    A list's words stand alone, or both first and last, whereas "Stephen" only ever comes first.
    """
    name = name_of(header)
    # A list with commas has spaces within its parts, and is split as in any catalogue.
    if not header.endswith(":token_seq") or cells.str.contains("[,|]").any():
        return False
    if _NAMES.fullmatch(name):
        return False
    if _LISTS.fullmatch(name) or cells.str.contains(r"^[\d ]+$").all():
        return True
    word = pl.col("word")
    words = (
        pl.DataFrame({"word": cells.drop_nulls().str.split(" ")})
        .with_columns(first=word.list.first(), last=word.list.last(), size=word.list.len())
        .explode("word", empty_as_null=False)
    )
    is_first = (word == pl.col("first")).mean().over("word") > _NOT_RARELY
    is_last = (word == pl.col("last")).mean().over("word") > _NOT_RARELY
    is_free = words.with_columns(free=is_first & is_last).filter(pl.col("size") > 1)["free"]
    return is_free.sum() * 2 > len(is_free)
