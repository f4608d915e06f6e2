"""Decides about the items that have events, but that the item tables and the graph do not list.

A shop's catalogue says what is for sale, so they are retired. A graph or a linked table is seldom
complete, so there they stay.
"""

import logging
from dataclasses import replace
from typing import Literal, get_args

import numpy as np
import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.errors import InputError, quoted, unknown_name
from kgmotif.text import count_of

Unlisted = Literal["retire", "keep"]

log = logging.getLogger(__name__)


def check_unlisted(unlisted: str | None) -> None:
    """Raise an error unless this is a value of the option, or None."""
    if unlisted not in (None, *get_args(Unlisted)):
        raise unknown_name("choice for unlisted items", str(unlisted), get_args(Unlisted))


def with_unlisted(data: Dataset, unlisted: Unlisted | None, *, is_catalogued: bool) -> Dataset:
    """The dataset with its unlisted items retired: if asked for, or else if it has a catalogue."""
    if unlisted == "keep" or (unlisted is None and not is_catalogued):
        return data
    items = _unlisted_items(data)
    if len(items) == len(data.items):
        raise InputError("No item is listed, so all would be retired. Add --items or --graph.")
    found = f"{count_of(len(items), 'item')} of the events, such as {quoted(items.head(3))}"
    # A table that lacks most items is likelier to be a sample than to be what is for sale.
    if unlisted is None and 2 * len(items) > len(data.items):
        log.warning(
            f"The item tables lack {found}. That is most items, so they can still be recommended. "
            "If they are no longer offered, give --unlisted retire "
            '(unlisted="retire" in Python or a description).'
        )
        return data
    if len(items):
        log.warning(
            f"The catalogue lacks {found}. Such items are retired: they count in histories, but "
            "are never recommended. To recommend them, give --unlisted keep "
            '(unlisted="keep" in Python or a description).'
        )
    return replace(data, retired=frozenset(items), retires_unlisted=True)


def _unlisted_items(data: Dataset) -> pl.Series:
    """The items of which nothing is stated. Each row of an item table states a class."""
    described = np.concatenate([data.graph.typed_nodes, data.graph.subjects])
    return data.items.text.filter(~np.isin(data.item_nodes, described))
