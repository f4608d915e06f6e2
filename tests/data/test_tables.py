import gzip
import uuid

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgmotif import Interactions
from kgmotif.data.delimited import spreadsheet_safe
from kgmotif.data.tables import read_table
from kgmotif.errors import InputError

CLEAN = "user,item,rating\n1,007,3.5\n1,NA,4\nnull,7,2\n"
ROWS = [("1", "007", 3.5), ("1", "NA", 4.0), ("null", "7", 2.0)]


def rows_of(source):
    return Interactions.read(source).to_frame().drop("timestamp").rows()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\nnull", "\nuser,item,rating\nnull"),
        CLEAN.replace("rating", "Rating (1-5)"),
        'user,item,rating,note\n1,007,3.5,12" vinyl\n1,NA,4,7" single\nnull,7,2,"two\nlines"\n',
        "\ufeff" + CLEAN,
        "Export of ratings, May\n\n" + CLEAN,
        CLEAN.replace("\n1,NA", "\n\n,,\n1,NA") + "\n\n",
        CLEAN.replace("user,item,rating", '"User ID",movie_id,RATING'),
        "rating,note,item,user\n3.5,x,007,1\n4,y,NA,1\n2,z,7,null\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(write, text):
    assert rows_of(write("events.csv", text)) == ROWS


def test_gzip_parquet_and_frames_give_the_same(write, tmp_path):
    frame = pl.DataFrame(ROWS, ["user", "item", "rating"], orient="row")
    frame.write_parquet(tmp_path / "events.parquet")
    columns = frame.to_dict(as_series=False)
    sources = [write("events.csv.gz", gzip.compress(CLEAN.encode())), tmp_path / "events.parquet"]
    for source in [*sources, frame, frame.lazy(), pd.DataFrame(columns), pa.table(columns)]:
        assert rows_of(source) == ROWS


def test_numbers_as_ids_are_their_text():
    frame = pd.DataFrame({"user": [42, 42], "item": [7.0, 8.5]})
    assert rows_of(frame) == [("42", "7", None), ("42", "8.5", None)]


def test_odd_column_types():
    key = uuid.UUID(int=1)
    frame = pd.DataFrame({"user": [key, 7], "item": pd.Categorical([" a", "a"]), "note": [1, "x"]})
    assert rows_of(frame) == [("7", "a", None), (str(key), "a", None)]


def test_a_column_that_may_be_the_rating_is_pointed_out(write, caplog):
    with caplog.at_level("INFO"):
        Interactions.read(write("events.csv", "user,item,verdict\n1,2,3\n"))
    assert "no rating or timestamp column. If that is among 'verdict'" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("user,item\n", "has no events"),
        ("user,thing\n1,2\n", "no column 'item'. Its columns are 'user' and 'thing'"),
        ("user,movie,product\n1,2,3\n", "'movie' and 'product' could each be the item column"),
        ("user,item,item\n1,2,3\n", "could each be the item column"),
        ("Title\nuser,item\n1,2\n\n3,\n", "line 5: item is empty"),
        ('user,item,note\n1,2,"a\nb"\n3,,\n', "line 4: item is empty"),
        ("user,item,rating,time\n1,2,1700000500\n", "looks like a time"),
        ("user,item,time\n1,2,1700000500\n1,3,1700000000000\n", "line 2.*larger unit"),
        ("user,item\n1,2\n3,4,5\n", "line 3: 3 values under 2 headers"),
        ('user,item\n1,2\n3,"4\n5,6\n', "line 3: a quote is not closed"),
        ("user,item,rating\n1,2,good\n", "line 2: rating 'good' is not a number"),
        (b"user,item\n1,\x81\n", "not UTF-8.*--encoding"),
    ],
)
def test_bad_files_get_their_cause(write, content, message):
    with pytest.raises(InputError, match=message):
        Interactions.read(write("events.csv", content))


def test_missing_and_cut_files(write, tmp_path):
    with pytest.raises(InputError, match="No such file"):
        Interactions.read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="Cannot read"):
        Interactions.read(write("events.csv.gz", gzip.compress(CLEAN.encode())[:-9]))


@given(st.lists(st.text("'=+-@a1,\"", min_size=1, max_size=4), min_size=1))
def test_ids_survive_our_own_csv_and_none_is_a_formula(tmp_path_factory, ids):
    safe = spreadsheet_safe(pl.DataFrame({"item": ids}))
    assert not any(cell[0] in "=+-@" and not cell[1:].isdigit() for cell in safe["item"])
    assert not any(cell[0] in "=+@" for cell in safe["item"])
    path = tmp_path_factory.mktemp("csv") / "items.csv"
    safe.write_csv(path)
    assert read_table(path, {"item": ["item"]}).ids("item").to_list() == ids
