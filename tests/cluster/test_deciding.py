"""The oracle is the reader itself, given the whole column."""

from datetime import date

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.cluster import deciding
from kgmotif.io.tables.table import LINE, Table
from kgmotif.io.tables.values import numbers, seconds
from kgmotif.sources import Layout

DAYS = st.dates(date(2020, 1, 10), date(2020, 2, 14))
TIMES = DAYS.map("{:%d/%m/%Y}".format) | DAYS.map("{:%m/%d/%Y}".format)
COUNTED = st.sampled_from(["5000", "40000", "45000", "70000", "1500000000", "1500000000000"])
RATINGS = st.sampled_from(["3", "1,5", "1.5", "1,234", "1.234", "0,123", "0.123", "1.234,5", "NA"])


def outcome(rows, role):
    """Each line's value, or None if the reader refuses the rows."""
    table = Table(rows, "events", "line", [], Layout(separator=";"))
    try:
        values = seconds(table, role) if role == "timestamp" else numbers(table, role)
    except km.InputError:
        return None
    return dict(zip(rows[LINE], values, strict=True))


@settings(max_examples=25)
@given(
    st.tuples(st.just("timestamp"), st.lists(TIMES, min_size=2, max_size=6))
    | st.tuples(st.just("timestamp"), st.lists(COUNTED, min_size=2, max_size=6))
    | st.tuples(st.just("rating"), st.lists(RATINGS, min_size=2, max_size=6))
)
@example(("timestamp", ["01/02/2020", "01/13/2020", "01/01/2020", "02/03/2020"]))
@example(("timestamp", ["02/03/2020", "13/01/2020", "01/13/2020"]))
@example(("rating", ["1,234", "0,123", "2,345"]))
def test_any_row_is_read_as_in_the_whole_column(column):
    role, cells = column
    rows = pl.DataFrame({role: cells}).with_row_index(LINE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(deciding, "_FIRST_ROWS", 1)
        chosen = deciding.deciding_rows(*map(deciding.deciding_rows, (rows[:3], rows[3:])))[LINE]
    lines = pl.col(LINE)
    parts = [outcome(rows.filter(lines.is_in([*chosen, own])), role) for own in rows[LINE]]
    if (whole := outcome(rows, role)) is None:
        assert None in parts
    else:
        assert [part and part[own] for own, part in enumerate(parts)] == list(whole.values())


def test_the_deciding_rows_are_few():
    times = pl.from_epoch(pl.int_range(0, 10**9, 10**4, eager=True)).dt.strftime("%d/%m/%Y %H:%M")
    rows = pl.DataFrame({"timestamp": times, "rating": range(len(times))})
    assert len(deciding.deciding_rows(rows)) < 1010
