from datetime import UTC, datetime

import polars as pl
import pytest

from kgmotif.errors import InputError
from kgmotif.io.tables import times, values
from kgmotif.io.tables.reading import read_table
from kgmotif.sources import Layout

MOMENT = datetime(2020, 4, 23, 18, 30, tzinfo=UTC)


def read(function, *cells, **layout):
    table = read_table(pl.DataFrame({"x": cells}), {"x": ["x"]}, layout=Layout(**layout))
    return function(table, "x").to_list()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["3.5", "-", "N/A"], [3.5, None, None]),
        (["3,5", "4"], [3.5, 4]),
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["1.234,5", "1,25"], [1234.5, 1.25]),
        (["1,234,567"], [1234567]),
        (["1 234,5", "\u22122"], [1234.5, -2]),
        ([True, False], [1, 0]),
        (["TRUE", "false"], [1, 0]),
    ],
)
def test_numbers(cells, expected):
    assert read(values.numbers, *cells) == expected


@pytest.mark.parametrize(
    "cell",
    [
        "1587666600",
        "1587666600000",
        "2020-04-23 18:30",
        "2020-04-23T18:30:00Z",
        "2020-04-23T20:30:00.000+02:00",
        "2020-04-23T20:30+02:00",
        "23/04/2020 18:30",
        "4/23/2020 6:30 PM",
        "23.04.2020 18:30:00",
        "4/23/20 18:30",
        "20200423183000",
        "2020.04.23 18:30",
        "43944.7708333333",
        MOMENT,
    ],
)
def test_times(cell):
    assert read(times.seconds, cell) == [MOMENT.timestamp()]


def test_one_plain_date_settles_the_order_of_day_and_month():
    assert read(times.seconds, "03/04/2020", "23/04/2020") == read(
        times.seconds, "2020-04-03", "2020-04-23"
    )


@pytest.mark.parametrize(
    ("function", "cell", "message"),
    [
        (values.numbers, "1,234", "thousands or decimals.*--decimal"),
        (values.numbers, "inf", "not a number"),
        (times.seconds, "03/04/2020", "day or the month first"),
        (times.seconds, "03/04/20", "'%m/%d/%y' or '%d/%m/%y'"),
        (times.seconds, "2020-13-45", "is not a time"),
        (times.years, "soon", "holds no year"),
    ],
)
def test_what_cannot_be_told_is_refused(function, cell, message):
    with pytest.raises(InputError, match=message):
        read(function, cell)


@pytest.mark.parametrize(
    ("cell", "date_format"),
    [
        ("03/04/2020", "%d/%m/%Y"),
        ("4/3/20 00:00", "%m/%d/%y"),
        ("2020-03-04T00:00", "%Y-%d-%mT%H:%M"),
        ("2020-04-03", "%d/%m/%Y"),
        ("1585872000", "%d/%m/%Y"),
        ("20200403", None),
    ],
)
def test_dates_in_a_given_format(cell, date_format):
    april = datetime(2020, 4, 3, tzinfo=UTC).timestamp()
    assert read(times.seconds, cell, date_format=date_format) == [april]


def test_a_format_can_ask_for_seconds_and_must_be_one():
    assert read(times.seconds, "43944", date_format="%s") == [43944]
    for wrong in ("DD/MM/YYYY", "%Q"):
        with pytest.raises(InputError, match="%d/%m/%Y"):
            read(times.seconds, "03/04/2020", date_format=wrong)


def test_points_between_semicolons_may_mark_thousands(write):
    def read_text(cell, **layout):
        path = write("a.csv", f"x;y\n{cell};1\n")
        return values.numbers(read_table(path, {"x": ["x"]}, layout=Layout(**layout)), "x")[0]

    assert [read_text("1.234", decimal=mark) for mark in ".,"] == [1.234, 1234]
    assert [read_text(cell) for cell in ("0.125", "3.5", "1.234.000")] == [0.125, 3.5, 1234000]
    with pytest.raises(InputError, match="--decimal"):
        read_text("1.234")


def test_years():
    assert read(times.years, "1995-10-30", "2001: A Space Odyssey (1968)") == [1995, 1968]


@pytest.mark.parametrize("mark", "/-.")
def test_a_short_year_could_come_first(mark):
    cells = [cell.replace("/", mark) for cell in ("21/11/26", "22/02/14", "22/06/03")]
    with pytest.raises(InputError, match=f"day or the year first.*%y{mark}%m{mark}%d"):
        read(times.seconds, *cells)


@pytest.mark.parametrize("spelling", ["%y/%m/%d", "%y-%m-%d %H:%M", "%y.%m.%d", "%d.%m.%y %H:%M"])
def test_many_days_tell_where_a_short_year_stands(spelling):
    days = pl.datetime_range(pl.date(2021, 12, 1), pl.date(2022, 2, 1), "2d", eager=True)
    cells = days.dt.strftime(spelling)
    assert read(times.seconds, *cells) == days.dt.epoch("s").to_list()


def test_a_date_without_marks_may_end_in_its_year():
    assert read(times.seconds, "28122021") == read(times.seconds, "2021-12-28")


def test_a_named_month_may_follow_a_short_year():
    with pytest.raises(InputError, match="day or the year first"):
        read(times.seconds, "23-Dec-28", "24-Jan-15")


def test_a_month_of_days_tells_the_year_among_many_years():
    days = [datetime(2010 + day % 14, 3, day, tzinfo=UTC) for day in range(1, 32)]
    found = read(times.seconds, *(f"{day:%d/%m/%y}" for day in days))
    assert found == [day.timestamp() for day in days]


def test_full_width_digits():
    assert read(values.numbers, "\uff11\uff12\uff0e\uff15") == [12.5]
