import gzip
import json
import re
import uuid
import zipfile
from contextlib import suppress
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from kgmotif import Interactions, TableSource
from kgmotif.errors import InputError
from kgmotif.io.tables.delimited import spreadsheet_safe
from kgmotif.io.tables.reading import read_table
from kgmotif.io.tables.table import LINE

CLEAN = "user,item,rating\n1,007,3.5\n1,NA,4\nnoel,7,2\n"
ROWS = [("1", "007", 3.5), ("1", "NA", 4.0), ("noel", "7", 2.0)]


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
        CLEAN.replace("\nnoel", "\nuser,item,rating\nnoel"),
        CLEAN.replace("rating", "Rating (1-5)"),
        'user,item,rating,note\n1,007,3.5,12" vinyl\n1,NA,4,7" single\nnoel,7,2,"two\nlines"\n',
        "\ufeff" + CLEAN,
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", "::"),
        CLEAN.replace("007", "007\0\0"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Ratings,,\n,,\nPeople,,Values\n" + CLEAN + "Total,,9.5\n",
        CLEAN.replace(",007", ', "007"'),
        'user\titem\trating\tnote\n1\t007\t3.5\t"Weird Al" Y\n1\tNA\t4\t"\nnoel\t7\t2\t\n',
        'user\titem\trating\tnote\n1\t007\t3.5\t"a\n1\tNA\t4\t\nnoel\t7\t2\tb"\n',
        'user\titem\trating\tnote\n1\t007\t3.5\t"a\tb\nc"\n1\tNA\t4\t\nnoel\t7\t2\t\n',
        CLEAN.replace("007", '="007"'),
        f"```csv\n{CLEAN}```\n",
        "Export of ratings, May\n\n" + CLEAN,
        CLEAN.replace("\n1,NA", "\n\n,,\n1,NA") + "\n\n",
        CLEAN.replace("user,item,rating", '"User ID",movie_id,RATING'),
        "rating,note,item,user\n3.5,x,007,1\n4,y,NA,1\n2,z,7,noel\n",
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@given(names=st.lists(st.text("aZéÃ£½€\u2019", min_size=1, max_size=3), min_size=1, max_size=3))
def test_letters_survive_the_usual_encodings(tmp_path_factory, encoding, names):
    path = tmp_path_factory.getbasetemp() / "letters.csv"
    path.write_bytes("\n".join(["item", "Zoë", *names]).encode(encoding))
    assert read_table(path, {"item": ["item"]}).ids("item").to_list() == ["Zoë", *names]


def test_every_skipped_row_is_reported(write, caplog):
    text = "Title\n\nuser,item,note\n1,2,\n\n,,x\nuser,item,note\n3,4,\n,5,guest\nTotal,,2\n"
    with caplog.at_level("INFO"):
        assert rows_of(write("events.csv", text)) == [("1", "2", None), ("3", "4", None)]
    assert re.findall("skipped (.*)", caplog.text) == [
        "2 lines above the header.",
        "1 row with the header again, at line 7.",
        "1 row of totals, at line 10.",
        "2 rows with no user or item, from line 5.",
        "1 row with no 'user', at line 9.",
    ]


def test_a_table_source_settles_what_is_ambiguous(write):
    text = "Я 9 a 1,234 03/04/20 1\n".replace(" ", "~").encode("cp1251")
    source = TableSource(
        write("events.txt", text),
        separator="~",
        encoding="cp1251",
        header=["who", "item", "movie", "rating", "date", "time"],
        decimal=",",
        date_format="%d/%m/%y",
        columns={"user": "who", "item": "movie", "timestamp": "date"},
    )
    april = datetime(2020, 4, 3, tzinfo=UTC).timestamp()
    assert Interactions.read(source).to_frame().rows() == [("Я", "a", 1.234, april)]


def test_a_column_can_be_left_out_but_not_made_up(write):
    path = write("events.csv", "user,item,weight\n1,2,3\n")
    assert rows_of(TableSource(path, columns={"rating": ""})) == [("1", "2", None)]
    for columns, message in [({"rating": "x"}, "no column 'x'"), ({"itme": "x"}, "mean 'item'")]:
        with pytest.raises(InputError, match=message):
            rows_of(TableSource(path, columns=columns))


@pytest.mark.parametrize(
    "text",
    [
        'code,about\n1,"a;b\nc;d;e\nf;g;h"\n',
        "Films, 2020\ncode;about;price\n1;a|b|c|d;2,5\n",
        "code,about,price\n1,a|b\n2,a|b\n",
    ],
)
def test_the_header_is_found_without_knowing_its_names(write, text):
    assert read_table(write("items.csv", text), {}).unused[:2] == ["code", "about"]


def test_all_columns_keep_their_headers(write):
    path = write("items.csv", "My films\nFilm ID;Run (min);Genres;\n007;98;a,b,c;\n")
    assert read_table(path, {}, keep_others=True).rows.drop(LINE).to_dicts() == [
        {"Film ID": "007", "Run (min)": "98", "Genres": "a,b,c"}
    ]


@pytest.mark.parametrize("name", ["events.jsonl", "events.ndjson.gz", "events.json"])
def test_json(write, name):
    records = [
        {"user": {"id": 1}, "item": "007", "rating": 3.5},
        {"user": {"id": 1}, "item": "NA", "rating": 4, "note": float("nan")},
        {"item": 7, "user": {"id": "noel"}, "rating": 2},
    ]
    text = json.dumps(records) if name == "events.json" else "\n\n".join(map(json.dumps, records))
    content = gzip.compress(text.encode()) if name.endswith(".gz") else text
    assert rows_of(write(name, content)) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"user": 1}\n\n{"user":\n', "line 3 is not JSON"),
        ("a.jsonl", '{"user": 1}\n[1]\n', "as JSON objects"),
        ("a.jsonl", '{"user": [1], "item": 2}', "not plain values"),
        ("a.xlsx", CLEAN, "as a workbook"),
        ("a.parquet", CLEAN, "as Parquet"),
    ],
)
def test_bad_files_of_other_formats_get_their_cause(write, name, content, message):
    with pytest.raises(InputError, match=message):
        Interactions.read(write(name, content))


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path


def test_a_sheet_is_found_by_its_columns(tmp_path):
    day = datetime(2020, 4, 3)
    events = [["Ratings"], [], ["User ID", "item", "rating", "date"], [1, "007", 3.5, day]]
    events += [[], [123456789012345, 7, "-", day]]
    path = workbook(
        tmp_path / "shop.xlsx", Films=[["item", "title"], [7, "x"]], Events=events, No=[]
    )
    time = day.replace(tzinfo=UTC).timestamp()
    expected = [("1", "007", 3.5, time), ("123456789012345", "7", None, time)]
    assert Interactions.read(path).to_frame().rows() == expected


@pytest.mark.parametrize(("place", "is_read"), [("XFD1048576", False), ("Z900", True)])
def test_a_stray_cell_is_skipped_or_refused(tmp_path, place, is_read):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["user", "item"])
        sheet.write_row(1, 0, [1, 2])
        sheet.write(place, "x")
        sheet.write_blank("XFC1048575", None, book.add_format({"bold": True}))
    if is_read:
        assert rows_of(path) == [("1", "2", None)]
    else:
        with pytest.raises(InputError, match="1,048,576 rows and 16,384 columns"):
            rows_of(path)


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (r'"The \"Best\" one"', 'The "Best" one'),
        (r'"red, 12\""', 'red, 12"'),
        (r'"C:\dir\"', "C:\\dir\\"),
        (r'"[""a\""b""]"', r'["a\"b"]'),
    ],
)
def test_a_quote_may_be_escaped_as_spark_does(write, cell, value):
    path = write("a.csv", f'item,title,note\n1,{cell},"x"\n')
    assert read_table(path, {"title": ["title"]}).text("title").to_list() == [value]


def test_a_code_fence_is_no_id(write):
    table = read_table(write("candidates.csv", "```\nitem\nm1\n```\n"), {"item": ["item"]})
    assert table.ids("item").to_list() == ["m1"]


def test_a_binary_workbook_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.xlsb", "w") as archive:
        archive.writestr("xl/workbook.bin", "")
    with pytest.raises(InputError, match=r"binary format\. Save it as \.xlsx"):
        rows_of(path)


def test_sheets_that_both_fit_must_be_named(tmp_path):
    header = ["user", "item", "rating"]
    path = workbook(
        tmp_path / "a.xlsx", May=[header, [1, 2]], June=[[], header, [3, 4], [5, 6, "x"]]
    )
    assert rows_of(f"{path}#May") == [("1", "2", None)]
    for part, message in [
        ("", "'May' and 'June' could each be the table.*xlsx#May"),
        ("#Jnue", "Did you mean 'June'"),
        ("#June", "xlsx#June, row 4: rating 'x' is not"),
    ]:
        with pytest.raises(InputError, match=message):
            rows_of(f"{path}{part}")


@given(st.text('ab1,;\t"\r\n :\0', max_size=30), st.sampled_from(["", "user,item,rating,time\n"]))
def test_any_text_is_read_or_clearly_refused(tmp_path_factory, text, header):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes((header + text).encode())
    with suppress(InputError):
        assert 0 < len(Interactions.read(path)) <= len(text.splitlines())


def test_numbers_as_ids_are_their_text():
    frame = pd.DataFrame({"user": [42, 42], "item": [7.0, 8.5]})
    assert rows_of(frame) == [("42", "7", None), ("42", "8.5", None)]


def test_ids_that_became_floats_and_lost_digits_are_refused():
    frame = pd.DataFrame({"user": [2**60 + 1, None, 2**60 + 2], "item": "a"})
    with pytest.raises(InputError, match="lost its last digits"):
        rows_of(frame)


def test_ids_that_a_pipeline_nests_are_found_but_not_ratings(write):
    events = [{"userId": 1, "properties": {"product_id": "a", "rating": 4}}, {"userId": 1}]
    assert rows_of(write("a.jsonl", "\n".join(map(json.dumps, events)))) == [("1", "a", None)]


def test_lists_in_quotes_are_not_parsed_line_by_line(write, monkeypatch):
    monkeypatch.delattr("kgmotif.io.tables.delimited._line_by_line")
    table = read_table(write("a.csv", 'id,tags\n1,"[""a"", ""b""]"\n'), {"tags": ["tags"]})
    assert table.text("tags").to_list() == ['["a", "b"]']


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
        (
            "user,movie,product\n1,2,3\n",
            "'movie' and 'product' could each be the item.*--item-column",
        ),
        ("user,item,item\n1,2,3\n", "could each be the item column"),
        ("Title\nuser,item,rating\n1,2\n\n3,4,x\n", "line 5: rating 'x'"),
        ('user,item,rating,note\n1,2,,"a\nb"\n3,4,x,\n', "line 4: rating 'x'"),
        ("user,item\n,2\n,3\n", "the column 'user' is empty"),
        ("user,item\n1,1e3\n1,9.78044E+12\n", "line 3.*rounded by a spreadsheet"),
        ("1,2,3\n4,5,6\n", "no header.*--header"),
        ("user item\n1 2\n", "--separator ' '"),
        (CLEAN.encode("utf-16-le"), "--encoding 'utf-16-le'"),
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


@pytest.mark.parametrize("as_rows", [False, True])
def test_python_values_may_mix_whole_numbers_and_fractions(as_rows):
    columns = {"user": ["a"] * 151, "item": list(range(151)), "rating": [4] * 150 + [4.5]}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    assert sorted(Interactions.read(rows if as_rows else columns).ratings) == columns["rating"]
