"""Tells an order export from a catalogue, and its items' columns from those of buyers and orders.

A column is the item's if different buyers' rows of one item agree in it, more than any two rows
do. Headers decide only where too few items were sold twice to tell.
"""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import polars as pl

from kgmotif.io.descriptions.buyers import user_columns
from kgmotif.io.descriptions.cells import COUNTED_TIME, DATE, NUMBER
from kgmotif.io.events.choices import Choices
from kgmotif.io.events.columns import DETAIL_HEADERS, USER_HEADERS
from kgmotif.io.tables import headers
from kgmotif.io.tables.column_matching import matching
from kgmotif.io.tables.table import LINE, Table
from kgmotif.text import singular, snake_case

_EMAIL = r"^[^\s@]+@[^\s@]+\.\w+$"
_PHONE = r"^\+\d[\d ()./-]{7,}$"
# Dates in any language, and seconds or milliseconds of this century. They need not be read.
_ANY_TIME = (
    r"^\d\d?[-/.]\w{1,3}[-/.]\d\d([ T]\d.*)?$|^20\d\d[01]\d[0-3]\d$|^1[2-9]\d{8}(\d{3})?$"
    r"|^(\pL+\W+){0,2}\d\d?\D{1,20}20\d\d\b|^20\d\d\D{1,12}\d\d?\D"
)
_RUN = "__run"
_ITEMS_COMPARED = 2000
_ROWS_OF_A_GROUP = 8
_CELLS_FOR_SHAPES = 1000
# So few names, each on so many items, are a shop's staff or its kinds of customer.
_FEW_NAMES = 5
# Agreement beyond chance. Prices change more often than names do, and differ between buyers.
_ALWAYS = 0.95
_NEARLY_ALWAYS = 0.75
_OFTEN = 0.3
# The log of the odds against chance that count as proof.
_PROOF = math.log(100)
# Two rows seldom agree by chance in a column that names a buyer or an order.
_SELDOM = 0.2

_Pairs = tuple[pl.DataFrame, pl.DataFrame]


class Orders(NamedTuple):
    """The columns that speak of items, in a table whose rows are purchases or other events.

    Attributes:
        settled: The columns in which an item has one usual value.
        tags: The columns in which it has several values, one to a row.
        has_users: Whether a column holds the users of the events.
    """

    settled: list[str]
    tags: list[str]
    has_users: bool


def orders_in(table: Table, owner: str, choices: Choices) -> Orders | None:
    """What an order export says of its items.

    None if the table is a catalogue. `owner` is the column of item ids.
    """
    table = table.filter(pl.col(owner).is_not_null())
    items = table.rows[owner].hash()
    has_repeats = items.n_unique() < len(items)
    plain = [name for name in _columns(table, owner) if _is_plain(table.rows[name])]
    users = user_columns(table, owner, plain, choices, has_repeats)
    named = [name for name in plain if _is_named_as_buyers(name, has_repeats)]
    rows = _Rows(table, owner, plain, list(dict.fromkeys(users + named)))
    is_sign = rows.tells_of_events if has_repeats else rows.tells_of_buyers
    if not (users or any(map(is_sign, plain))):
        return None
    settled = list(filter(rows.is_settled, _columns(table, owner)))
    others = [name for name in plain if name not in settled]
    tags = [name for name in others if rows.holds_tags(name, not settled)]
    return Orders(settled, tags, has_users=bool(users))


def _columns(table: Table, owner: str) -> list[str]:
    rows = table.rows.drop(LINE, owner)
    return [name for name in rows.columns if rows[name].dtype != pl.Object]


def _is_plain(cells: pl.Series) -> bool:
    return not cells.dtype.is_nested() and cells.dtype != pl.Binary


def _is_named_as_buyers(column: str, has_repeats: bool) -> bool:
    """Whether a header names the buyers.

    With one row an item, a `user` is as often its seller.
    """
    if headers.BUYER.fullmatch(snake_case(column)):
        return True
    return has_repeats and bool(matching(USER_HEADERS, [column]))


class _Agreement(NamedTuple):
    """A count of the pairs of rows that both fill a column, and of those that agree in it."""

    n_pairs: int
    n_same: int
    chance: float

    @property
    def kappa(self) -> float:
        """Cohen's kappa, which is the agreement beyond chance.

        It is 0 by chance and 1 if all agree. With no pairs it is NaN, which fails any test.
        """
        if self.n_pairs == 0 or self.chance == 1:
            return math.nan
        return (self.n_same / self.n_pairs - self.chance) / (1 - self.chance)

    @property
    def evidence(self) -> float:
        """The log of how much likelier the pairs are at their own rate than by chance."""
        if not self.kappa > 0:
            return 0.0
        outcomes = [(self.n_same, self.chance), (self.n_pairs - self.n_same, 1 - self.chance)]
        return sum(n * math.log(n / self.n_pairs / share) for n, share in outcomes if n)


@dataclass(frozen=True, eq=False)
class _Rows:
    """The rows of an export, to compare those of the same item, buyer or order."""

    table: Table
    owner: str
    plain: list[str]
    users: list[str]

    def tells_of_events(self, column: str) -> bool:
        """Whether it names buyers, or an item's rows differ in a time, a contact or an order."""
        name = snake_case(column)
        if column in self.users:
            return not headers.CREDITED.match(name)
        is_sign = (
            headers.OF_ORDERS.search(name)
            or self._has_shape(column, f"{_EMAIL}|{_PHONE}")
            or (column in self._times and not headers.BIRTH.search(name))
        )
        return bool(is_sign) and self._agreement(self._of_one_item, column).kappa < _ALWAYS

    def tells_of_buyers(self, column: str) -> bool:
        """Whether a column shows that the rows are orders, where each item was sold once.

        The signs are a header that names buyers, or dated mail addresses that come back.
        """
        names = self.table.rows[column].drop_nulls()
        if names.n_unique() <= min(_FEW_NAMES, len(names) / _FEW_NAMES) and not self._has_orders:
            return False
        if column in self.users:
            return True
        if headers.SELLER.search(snake_case(column)) or not self._has_shape(column, _EMAIL):
            return False
        return bool(self._times) and 1 < names.n_unique() < _ALWAYS * len(names)

    def is_settled(self, column: str) -> bool:
        name = snake_case(column)
        if column in self._people or headers.OF_ORDERS.search(name):
            return False
        if matching(DETAIL_HEADERS["timestamp"], [column]) or headers.AMOUNT_SOLD.search(name):
            return False
        if self._is_line_total(column):
            return False
        of_item = self._agreement(self._of_other_buyers, column)
        follows_buyer = self._agreement(self._of_one_buyer, column).kappa >= _NEARLY_ALWAYS
        follows_order = self._agreement(self._of_one_order, column).kappa >= _NEARLY_ALWAYS
        if follows_buyer or follows_order or column in self._counts:
            least = _ALWAYS
        elif self._has_shape(column, NUMBER) or self._is_named_as_an_items(column):
            least = _OFTEN
        else:
            least = 1 / 2 if of_item.chance < _SELDOM else _NEARLY_ALWAYS
        if of_item.kappa < least:
            return False
        # A buyer may keep to one category, but that takes more to believe.
        if of_item.evidence >= (3 * _PROOF if least == _ALWAYS else _PROOF):
            return True
        if follows_buyer or column in self._times or headers.PERSONAL_DETAIL.search(name):
            return False
        if self._is_named_as_an_items(column):
            return True
        return column not in self._counts and self._is_of_lines(column)

    def holds_tags(self, column: str, is_bare: bool) -> bool:
        """Whether a column holds the tags that users gave.

        `is_bare` says that the table tells nothing else of the items.
        """
        name = snake_case(column)
        if column in self._people or column in self._times or headers.OF_ORDERS.search(name):
            return False
        # With no buyer in sight, these may as well be the dated rows of an item's variants.
        if not self._people and headers.OF_VARIANTS.fullmatch(singular(name)):
            return True
        if self._agreement(self._of_one_buyer, column).kappa >= _NEARLY_ALWAYS:
            return False
        if not self._is_filled(column):
            return False
        if headers.SEVERAL.fullmatch(singular(name).removesuffix("_id")):
            return not self._agreement(self._of_one_order, column).kappa >= _NEARLY_ALWAYS
        if not (is_bare and self._people) or self._has_shape(column, NUMBER):
            return False
        # One user gives an item different tags, and other users give the same ones.
        again = self._agreement(self._pairs(self.owner, self._people[0]), column)
        shared = self._agreement(self._apart(self._people), column)
        return again.kappa < _SELDOM and shared.evidence >= _PROOF

    def _is_named_as_an_items(self, column: str) -> bool:
        name = snake_case(column)
        if re.fullmatch(headers.LABELS[0][0], name):
            # Mr and Dr are titles too.
            return not self._agreement(self._of_one_item, column).chance > 1 / 2
        return bool(headers.OF_ITEMS.fullmatch(singular(name)))

    def _is_of_lines(self, column: str) -> bool:
        """Whether every line fills it, and the lines of one order differ in it."""
        in_order = self._agreement(self._of_one_order, column)
        return self._is_filled(column) and in_order.n_pairs > 2 and in_order.kappa < _NEARLY_ALWAYS

    def _is_line_total(self, column: str) -> bool:
        """Whether it is a count times another amount."""
        amounts = self._amounts
        if column not in amounts.columns:
            return False
        for count, price in product(self._counts, amounts.columns):
            if len({column, count, price}) == 3:
                several = amounts.filter(pl.col(count) > 1, pl.col(price) != 0)
                fits = (several[count] * several[price] - several[column]).abs() < 0.02
                if 2 * fits.sum() > len(fits):
                    return True
        return False

    def _is_filled(self, column: str) -> bool:
        cells = self.table.rows[column]
        return cells.count() >= _ALWAYS * len(cells)

    def _has_shape(self, column: str, pattern: str) -> bool:
        if column not in self.plain:
            return False
        cells = self.table.rows.select(pl.col(column).drop_nulls().head(_CELLS_FOR_SHAPES))
        return 2 * self.table.with_rows(cells).text(column).str.contains(pattern).sum() > len(cells)

    @cached_property
    def _has_orders(self) -> bool:
        """Whether a header beside the buyers' own speaks of orders or of personal details."""
        names = [snake_case(column) for column in self.plain if column not in self._people]
        return any(headers.OF_ORDERS.search(n) or headers.PERSONAL_DETAIL.search(n) for n in names)

    @cached_property
    def _amounts(self) -> pl.DataFrame:
        """Some rows of the columns of numbers."""
        rows = self.table.rows
        some = self.table.with_rows(rows.gather_every(len(rows) // _CELLS_FOR_SHAPES + 1))
        texts = [some.text(name) for name in self.plain if self._has_shape(name, NUMBER)]
        bare = (text.str.replace(",", ".").str.replace_all(r"[^\d.]", "") for text in texts)
        return pl.DataFrame([text.cast(pl.Float64, strict=False) for text in bare])

    @cached_property
    def _counts(self) -> list[str]:
        """The columns of small whole numbers, often 1, as of how many were bought."""
        columns = (cells.drop_nulls() for cells in self._amounts)
        whole = (cells for cells in columns if len(cells) and (cells == cells.round()).all())
        return [cells.name for cells in whole if (cells == 1).sum() > _SELDOM * len(cells)]

    @cached_property
    def _times(self) -> list[str]:
        def is_time(column: str) -> bool:
            is_named = matching(DETAIL_HEADERS["timestamp"], [column])
            counted = f"|{COUNTED_TIME}" if is_named else ""
            return self._has_shape(column, f"{DATE}|{_ANY_TIME}{counted}")

        return list(filter(is_time, self.plain))

    @cached_property
    def _people(self) -> list[str]:
        """The columns that tell buyers apart."""
        emails = [column for column in self.plain if self._has_shape(column, _EMAIL)]
        return list(dict.fromkeys(self.users + emails))

    @cached_property
    def _occasions(self) -> list[str]:
        """Other columns of many names that differ between an item's rows, such as guests' names."""

        def is_occasion(column: str) -> bool:
            found = self._agreement(self._of_one_item, column)
            return found.chance < _SELDOM and found.kappa < 1 / 2

        others = [name for name in self.plain if name not in self._people + self._times]
        return [name for name in others if is_occasion(name) and not self._has_shape(name, NUMBER)]

    @cached_property
    def _hashes(self) -> pl.DataFrame:
        """The cells as hashes, with the rows shuffled.

        Hashes compare quickly. Sorting by them shuffles the rows, whatever their order was.
        """
        cells = self.table.rows.select(self.owner, *_columns(self.table, self.owner))
        hashes = cells.select(pl.when(pl.all().is_not_null()).then(pl.all().hash()))
        # Where only an order's first line has its time, the lines after it are of that order.
        runs = [cells[name].is_not_null().cum_sum().alias(_RUN) for name in self._times[:1]]
        return hashes.with_columns(runs)[hashes.hash_rows().arg_sort()]

    def _pairs(self, *keys: str) -> _Pairs:
        """Rows that have the same keys, side by side. No group gives many, however large it is."""
        groups = self._hashes.select(keys).with_row_index(LINE).drop_nulls()
        groups = groups.group_by(keys).agg(pl.col(LINE).head(_ROWS_OF_A_GROUP))
        places = groups.filter(pl.col(LINE).list.len() > 1).sort(keys)[LINE].head(_ITEMS_COMPARED)
        first = places.list.reverse().list.slice(1).list.reverse().explode(empty_as_null=False)
        second = places.list.slice(1).explode(empty_as_null=False)
        return self._hashes[first], self._hashes[second]

    @cached_property
    def _of_one_item(self) -> _Pairs:
        return self._pairs(self.owner)

    @cached_property
    def _of_other_buyers(self) -> _Pairs:
        return self._apart(self._people + self._occasions)

    def _apart(self, columns: list[str]) -> _Pairs:
        """Pairs of an item's rows that share none of these columns.

        The rows of two guests are no such pair, since the guests may be one person.
        """
        first, second = self._of_one_item
        are_apart = pl.repeat(not self._people, len(first), eager=True)
        for column in self._people:
            are_apart |= first[column].ne_missing(second[column])
        for column in columns:
            are_apart &= (first[column] != second[column]).fill_null(True)
        return first.filter(are_apart), second.filter(are_apart)

    @cached_property
    def _of_one_buyer(self) -> _Pairs:
        return self._of_other_items(self._people[:1] or self._occasions[:1])

    @cached_property
    def _of_one_order(self) -> _Pairs:
        numbers = [name for name in self.plain if headers.ORDER.fullmatch(snake_case(name))]
        if numbers or not (self._people and self._times):
            return self._of_other_items(numbers[:1])
        if not self._is_filled(self._times[0]):
            return self._of_other_items([_RUN])
        return self._of_other_items([self._people[0], self._times[0]])

    def _of_other_items(self, keys: list[str]) -> _Pairs:
        if not keys:
            return self._hashes.clear(), self._hashes.clear()
        first, second = self._pairs(*keys)
        are_apart = first[self.owner] != second[self.owner]
        return first.filter(are_apart), second.filter(are_apart)

    def _agreement(self, pairs: _Pairs, column: str) -> _Agreement:
        first, second = (rows[column] for rows in pairs)
        cells = self._hashes[column].head(_ITEMS_COMPARED * _ROWS_OF_A_GROUP)
        if cells.drop_nulls().n_unique() == 1:
            # A column of ticks says something by being empty.
            first, second, cells = (each.fill_null(0) for each in (first, second, cells))
        same = first == second
        counts = cells.drop_nulls().unique_counts().cast(pl.Float64)
        chance = float((counts**2).sum()) / float(counts.sum()) ** 2 if len(counts) else 1.0
        return _Agreement(same.count(), int(same.sum()), chance)
