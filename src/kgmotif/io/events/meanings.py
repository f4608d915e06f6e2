"""What can only be told from how often each cell occurs in a whole column of events.

A cluster tells it once from the tallies of all its files, and reads every partition by it.
"""

import logging
from dataclasses import dataclass

import numpy as np
import polars as pl

from kgmotif.data.ratings import Levels, RatingMeaning
from kgmotif.data.spellings import without_point_zero
from kgmotif.errors import listed, quoted
from kgmotif.io.events.order_ids import OrderMeaning
from kgmotif.io.events.placeholders import placeholders
from kgmotif.io.events.purchases import quantity_role
from kgmotif.io.events.rating_scales import AS_COUNTS, rating_meaning
from kgmotif.io.events.type_column import TypeMeaning
from kgmotif.io.tables.table import Table
from kgmotif.io.tables.times import TimeFormat
from kgmotif.sources import setting
from kgmotif.text import count_of

# One user with this many times the rows of any other is worth a warning.
_SUSPECT_LEAD = 5
_SUSPECT_SHARE = 0.1
_ENOUGH_USERS = 20

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class IdMeaning:
    """How to read the ids in a column of users or of items.

    Attributes:
        are_whole: Whether `17.0` is `17`. Beside `17.5` it is a name, such as a version's.
        missing: The ids that stand for none.
    """

    are_whole: bool
    missing: list[str]

    @staticmethod
    def of(table: Table, role: str, tally: pl.DataFrame) -> "IdMeaning":
        """The meaning of a column's ids.

        `tally` has each distinct `cell`, as text, with its number of `rows`.
        """
        dotted = tally["cell"].filter(tally["cell"].str.contains(r"^-?\d+\.\d+$"))
        are_whole = len(dotted) > 0 and bool(dotted.str.contains(r"\.0+$").all())
        if are_whole:
            tally = tally.group_by(without_point_zero(tally["cell"])).agg(pl.sum("rows"))
        stated = table.layout.missing_ids
        missing = placeholders(tally) if stated is None else list(stated)
        is_missing = pl.col("cell").is_in(missing)
        _tell_of_missing(table, role, tally.filter(is_missing))
        if role == "user" and stated is None:
            _tell_of_a_crowd(table, tally.remove(is_missing))
        return IdMeaning(are_whole, missing)

    def ids(self, cells: pl.Series) -> pl.Series:
        """The id that each cell means, or null."""
        ids = without_point_zero(cells) if self.are_whole else cells
        return ids.replace(self.missing, None) if self.missing else ids


@dataclass(frozen=True)
class Meanings:
    """All that is decided from the whole of a table of events, by which any part of it can be read.

    Attributes:
        rating_mark: The decimal mark of the ratings.
    """

    user: IdMeaning
    item: IdMeaning
    rating: RatingMeaning
    rating_mark: str
    time_format: TimeFormat
    order: OrderMeaning
    types: TypeMeaning


def meaning_of_ratings(table: Table, levels: Levels) -> RatingMeaning:
    """What a table's ratings mean. A note in the log says what was decided."""
    header = table.headers.get("rating", "rating")
    stated = table.layout.rating_scale
    if not stated and header == table.headers.get(quantity_role(table) or ""):
        return RatingMeaning(are_counts=True)
    meaning = rating_meaning(levels, header, stated, table.origin)
    if meaning.are_counts and stated != AS_COUNTS:
        log.info(
            f"{table.origin}: {header!r} is read as counts, so none is poor. "
            f"For ratings, give their ends, as by {setting('rating_scale', '1..5')}."
        )
    if meaning.unrated:
        n_rows = int(levels.rows[np.isin(levels.values, meaning.unrated)].sum())
        codes = listed((f"{code:g}" for code in meaning.unrated[:5]), "or")
        ends = f"{levels.values[0]:g}..{levels.top:g}"
        fix = f" If it is one, give the scale's ends, as by {setting('rating_scale', ends)}."
        log.warning(
            f"{table.origin}: a {header!r} of {codes} is read as no rating, "
            f"in {count_of(n_rows, 'row')}.{'' if stated else fix}"
        )
    return meaning


def _tell_of_missing(table: Table, role: str, tally: pl.DataFrame) -> None:
    if tally.is_empty():
        return
    rows = count_of(int(tally["rows"].sum()), "row")
    header = table.headers.get(role, role)
    cells = quoted(sorted(tally["cell"]), "or")
    note = f"{table.origin}: skipped {rows} whose {header!r} is {cells}."
    if table.layout.missing_ids is None:
        note += f" If that is an id, give {setting('missing_ids', '')}."
    log.warning(note)


def _tell_of_a_crowd(table: Table, tally: pl.DataFrame) -> None:
    if len(tally) < _ENOUGH_USERS:
        return
    user = tally.top_k(1, by="rows")["cell"].item()
    n_next, n_rows = sorted(tally["rows"].top_k(2))
    share = n_rows / tally["rows"].sum()
    if n_rows > _SUSPECT_LEAD * n_next and share > _SUSPECT_SHARE:
        log.warning(
            f"{table.origin}: the user {user!r} has {share:.0%} of the rows. If that stands for "
            f"all guests, give {setting('missing_ids', user)}."
        )
