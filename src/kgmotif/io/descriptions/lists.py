"""Tells a list in a cell, such as "Gluten, Nuts", from a name such as "Austen, Jane"."""

import re

import polars as pl

from kgmotif.data.levels import USUAL_MARKS

_WORDS_OF_A_PART = 3
_TAG_OR_QUOTATION = r"</\w+>|<br ?/?>|«"


def separator_of(cells: pl.Series) -> str | None:
    """The parts of a list are many, come in any place, or also fill cells on their own."""
    for mark in ("|", ";", ",", "/"):
        separator = _outside_numbers(cells, mark)
        has_it = cells.str.contains(separator, literal=True)
        if not has_it.any():
            continue
        if mark == "|" and share(has_it) > 0.01:
            return separator
        lists = cells.str.split(separator)
        if mark == "," and share(words(cells)) > _WORDS_OF_A_PART * share(lists.list.len()):
            continue
        first = lists.list.first().str.strip_chars()
        later = lists.list.slice(1).explode(empty_as_null=False).str.strip_chars()
        are_many = share(lists.list.len() > 2) > max(0.05, share(has_it) / 4)
        come_first = share(later.is_in(first.implode())) >= (0.1 if mark == ";" else 0.4)
        parts = lists.filter(has_it).explode(empty_as_null=False).str.strip_chars().unique()
        stand_alone = share(parts.is_in(cells.filter(~has_it).implode())) >= 0.5
        if are_many or come_first or stand_alone:
            return separator
    return None


def level_mark_of(cells: pl.Series) -> str | None:
    """The mark between the levels of paths such as "Beauty > Face". Not that of "> 5"."""
    if cells.str.contains(_TAG_OR_QUOTATION).any():
        return None
    for mark in USUAL_MARKS:
        if share(cells.str.contains(rf"\pL.*{mark}.*\pL")) > 0.01:
            return mark
    return None


def list_mark_of_paths(cells: pl.Series, level_mark: str) -> str | None:
    """The mark between several paths in a cell. After a comma, a path must start anew."""
    roots = cells.str.split(level_mark).list.first().str.strip_chars()
    for mark in ("|", ";", ","):
        later = cells.str.split(mark).list.slice(1).explode(empty_as_null=False)
        starts = later.str.split(level_mark).list.first().str.strip_chars()
        if len(later) and (mark != "," or share(starts.is_in(roots.implode())) > 0.5):
            return mark
    return None


def _outside_numbers(cells: pl.Series, mark: str) -> str:
    """The mark in "1/2 gal" or "1,5 l" belongs to the number, so a list must have a space there."""
    if mark not in ",/":
        return mark
    in_number = cells.filter(cells.str.contains(rf"\d{re.escape(mark)}\d"))
    # "12,15,18" is a list of ids, but "1/2" and "16/9" are values.
    if in_number.is_empty() or (mark == "," and in_number.str.contains(r"^[\d,]+$").all()):
        return mark
    # So is "a1,2b,c3", whose other parts have no space before them either.
    if mark == "," and share(cells.str.contains(r",\pL")) > share(cells.str.contains(r"\d,\d")):
        return mark
    return f"{mark} "


def words(text: pl.Series) -> pl.Series:
    return text.str.count_matches(" ", literal=True) + 1


def share(values: pl.Series) -> float:
    """The mean, or 0 of no values."""
    return float(values.sum()) / max(len(values), 1)
