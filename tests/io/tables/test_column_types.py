"""Ids and times of any type must be those that a text file would hold."""

import os
import subprocess
import sys
import uuid
from datetime import UTC, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import kgmotif as km

KEY = uuid.UUID("0b7e1c52-9a41-4c8e-b1d0-5f2a6c3e7d90")
MOMENT = datetime(2020, 4, 3, tzinfo=UTC)

WITHOUT_PYARROW = """
import sys
sys.modules["pyarrow"] = None
from datetime import timedelta, timezone
import pandas as pd
import kgmotif as km

times = pd.to_datetime(["1970-01-02", None, "1970-01-03"], utc=True)
for user in (object, str, "string", "category"):
    for zone in ("Asia/Kolkata", timezone(timedelta(hours=5.5))):
        events = pd.DataFrame({
            "user": pd.Series(["ann", "bob", "cy"], dtype=user),
            "item": pd.Series([2**60 + 1, 7, None], dtype="Int64"),
            "rating": pd.Series([None, 4.5, 1], dtype="Float64"),
            "timestamp": times.tz_convert(zone),
            "gift": pd.Series([True, None, False], dtype="boolean"),
            0: pd.period_range("2020", periods=3, freq="M"),
        })
        rows = km.Interactions.read(events).to_frame().rows()
        assert rows == [("ann", str(2**60 + 1), None, 86400), ("bob", "7", 4.5, None)], rows
items = pd.DataFrame({"item": range(7, 11), "genres": [["War", "Crime"]] * 2 + [["Noir"]] * 2})
data = km.Dataset.read(interactions=events, items=items.set_index("item"))
assert len(data.graph) == 6, data
"""


@pytest.mark.slow
def test_pandas_needs_no_pyarrow():
    subprocess.run([sys.executable, "-c", WITHOUT_PYARROW], check=True)


@pytest.mark.parametrize(
    ("ids", "texts"),
    [
        (pa.array(map(Decimal, ["0", "100", "2.50"]), pa.decimal128(38, 10)), ["0", "100", "2.5"]),
        (pa.array([Decimal(10**30)], pa.decimal128(38, 0)), [str(10**30)]),
        (pa.array([KEY.bytes], pa.uuid()), [str(KEY)]),
        (pa.array([b"\xff\x00", "Zoë".encode(), None]), ["Zoë", "ff00"]),
    ],
)
@pytest.mark.parametrize("zone", ["+05:30", "-03:30", "Asia/Kolkata"])
def test_parquet_arrow_and_pandas_agree(tmp_path, ids, texts, zone):
    times = pa.array([MOMENT] * len(ids), pa.timestamp("ms", zone))
    table = pa.table({"user": ids, "item": ["a"] * len(ids), "timestamp": times})
    pq.write_table(table, path := tmp_path / "events.parquet")
    for source in (path, table, table.to_pandas(), table.to_pandas(types_mapper=pd.ArrowDtype)):
        expected = [(text, "a", None, MOMENT.timestamp()) for text in texts]
        assert km.Interactions.read(source).to_frame().rows() == expected
    assert "POLARS_IGNORE_TIMEZONE_PARSE_ERROR" not in os.environ


def test_python_objects_in_a_polars_frame():
    events = pl.DataFrame({"user": [KEY], "item": [1]})
    assert km.Interactions.read(events).users.text.to_list() == [str(KEY)]
