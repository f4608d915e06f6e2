"""The oracle is the local reader, given the whole column at once."""

from datetime import date

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.cluster.deciding import meanings_of
from kgmotif.io.tables.table import LINE, Table
from kgmotif.io.tables.times import TimeFormat, seconds
from kgmotif.io.tables.values import WrittenColumn, numbers
from kgmotif.sources import Layout

DAYS = st.dates(date(2020, 1, 10), date(2020, 2, 14))
TIMES = DAYS.map("{:%d/%m/%Y}".format) | DAYS.map("{:%m/%d/%Y}".format)
SHORT = DAYS.map("{:%y/%m/%d}".format) | DAYS.map("{:%d/%m/%y}".format)
COUNTED = st.sampled_from(["5000", "40000", "45000,5", "70000", "1500000000", "1500000000000"])
RATINGS = st.sampled_from(["3", "1,5", "1.5", "1,234", "1.234", "0,123", "0.123", "1.234,5", "NA"])


def table_of(rows):
    layout = Layout(separator=";", rating_scale="counts")
    return Table(rows, "events", "line", [], layout, {name: name for name in rows.columns})


def decided(folder, parts):
    spills = [folder / f"{number}.parquet" for number in range(len(parts))]
    for path, part in zip(spills, parts, strict=True):
        part.reverse().write_parquet(path)
    return meanings_of(table_of(parts[0].clear()), spills)


def events(**cells):
    return pl.DataFrame(cells).with_columns(user=pl.lit("a"), item=pl.lit("b")).with_row_index(LINE)


def outcome(read):
    try:
        return read()
    except km.InputError:
        return None


@pytest.mark.slow
@settings(max_examples=25)
@given(
    st.tuples(st.just("timestamp"), st.lists(TIMES, min_size=3, max_size=6))
    | st.tuples(st.just("timestamp"), st.lists(SHORT, min_size=3, max_size=6))
    | st.tuples(st.just("timestamp"), st.lists(COUNTED, min_size=3, max_size=6))
    | st.tuples(st.just("rating"), st.lists(RATINGS, min_size=3, max_size=6))
)
@example(("timestamp", ["01/02/2020", "01/01/2020", "02/03/2020", "01/13/2020"]))
@example(("timestamp", ["02/03/2020", "13/01/2020", "01/13/2020"]))
@example(("timestamp", ["01/01/2020", "02/02/2020", "02/03/2020"]))
@example(("timestamp", ["40000", "45000", "70000"]))
@example(("rating", ["1,234", "2,345", "0,123"]))
def test_any_row_is_read_as_in_the_whole_column(tmp_path_factory, column):
    role, cells = column
    rows = events(**{role: cells})

    def row_by_row():
        told = decided(tmp_path_factory.getbasetemp(), [rows[:2], rows[2:]])
        alone = [WrittenColumn(table_of(row), role) for row in rows.iter_slices(1)]
        if role == "rating":
            return [cell.numbers(told.rating_mark).item() for cell in alone]
        return [told.time_format.seconds(cell).item() for cell in alone]

    read = seconds if role == "timestamp" else numbers
    assert outcome(row_by_row) == outcome(lambda: read(table_of(rows), role).to_list())


def test_parts_may_differ_in_the_type_of_their_times_or_lack_them(tmp_path):
    parts = [events(timestamp=[40000]), events(rating=[1]), events(timestamp=["45000,5"])]
    assert decided(tmp_path, parts).time_format == TimeFormat(decimal_mark=",", are_days=True)
