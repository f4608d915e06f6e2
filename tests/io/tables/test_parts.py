"""A table in several parts must give what one file with all its rows gives."""

import bz2
import gzip
import json
import lzma
import shutil
import struct
import sys
import zipfile
import zlib
from datetime import UTC, date, datetime

import polars as pl
import pytest
from deltalake import DeltaTable
from hypothesis import given, settings
from hypothesis import strategies as st

import kgmotif as km


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """Write files below the working folder."""
    monkeypatch.chdir(tmp_path)

    def tree(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, pl.DataFrame):
                content.write_parquet(path)
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    return tree


def events_of(source):
    return km.Interactions.read(source).to_frame().rows()


def day(*numbers):
    return datetime(*numbers, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "source",
    [
        "log [1]",
        "log [1]/*",
        "log [1]/**/*",
        ["log [1]/a.csv", "log [1]/more", "./log [1]/more/../a.csv", "log [1]/*.parquet"],
    ],
)
def test_an_export_is_one_log_and_no_file_counts_twice(tree, source):
    tree(
        {
            "log [1]/a.csv": "user,item,plays\n1,007,1\n",
            "log [1]/b.parquet": pl.DataFrame({"plays": [2], "item": ["007"], "user": [1]}),
            "log [1]/more/c.tsv.gz": gzip.compress(b"Item\tUser ID\tPlays\n007\t1\t4\n"),
            "log [1]/more/d": pl.DataFrame({"user": 2**60 + 1, "item": 8.0, "plays": 1}),
            "log [1]/more/none.csv": "user,item\n",
            "log [1]/more/none.jsonl": "",
            "log [1]/none.parquet": pl.DataFrame(schema={"other": pl.Int8}),
            "log [1]/_SUCCESS": "done",
            "log [1]/.a.csv.crc": b"\0\1",
            "log [1]/README.md": "# Plays",
            "log [1]/_temporary/0/a.csv": "user,item,plays\n1,007,1\n",
        }
    )
    assert events_of(source) == [("1", "007", 7, None), (str(2**60 + 1), "8", 1, None)]


def test_a_name_that_exists_is_no_pattern(tree):
    tree({"log[1].csv": "user,item\na,b\n", "log1.csv": "user,item\nc,d\n"})
    assert events_of("log[1].csv") == [("a", "b", None, None)]


def test_numbered_files_follow_their_numbers(tree):
    tree({f"log/day-{n}.csv": f"user,item\nann,{n}\n" for n in (10, 9, 100)})
    assert [event[1] for event in events_of("log")] == ["9", "10", "100"]


def test_dates_and_decimals_are_decided_by_all_parts(tree):
    header = "user;item;rating;date\n"
    tree({"a.csv": f"{header}1;1;1.234;02/03/2020\n", "b.csv": f"{header}2;1;0,5;01/13/2020\n"})
    assert events_of("*.csv") == [
        ("1", "1", 1234, day(2020, 2, 3)),
        ("2", "1", 0.5, day(2020, 1, 13)),
    ]


def test_frames_may_differ_in_their_types_and_lack_a_column():
    moment = datetime(2020, 1, 2, tzinfo=UTC)
    zoned = pl.Series([moment]).dt.convert_time_zone("Asia/Tokyo").dt.cast_time_unit("ns")
    first = pl.DataFrame({"user": pl.Series([2**64 - 1], dtype=pl.UInt64), "item": 1, "ts": zoned})
    second = pl.LazyFrame({"user": [-52], "item": 1, "ts": date(2020, 1, 2), "rating": 4})
    assert events_of([first, second]) == [
        (str(2**64 - 1), "1", None, moment.timestamp()),
        ("-52", "1", 4, moment.timestamp()),
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"b.csv": "user,item,rating\n1,2,3\n\n1,3,x\n"}, r"^b.csv, line 4: rating 'x'"),
        ({"b.parquet": pl.DataFrame({"user": 1, "item": 2, "rating": "x"})}, "^b.parquet, row 1"),
        ({"b.csv": "user,item,plays\n1,2,3\n"}, "of one kind.*'plays'"),
        ({"b.csv": "user,item,verdict\n1,2,3\n"}, "'rating' where b.csv has 'verdict'"),
        ({"b.csv": "item,title\n2,x\n"}, "^b.csv has no column 'user'"),
        ({"a.csv.gz": b""}, "would count twice"),
    ],
)
def test_a_bad_part_is_named(tree, files, message):
    tree({"a.csv": "user,item,rating\n1,2,3\n", **files})
    with pytest.raises(km.InputError, match=message):
        events_of("*")


def test_each_part_may_have_its_own_columns_but_not_its_own_dates(tree):
    tree({"a.csv": "user,item\n1,2\n", "b.csv": "4,3\n", "c.csv": "user,item\n5,6\n"})
    bare = km.TableSource("b.csv", header=["item", "user"])
    assert events_of(["a.csv", bare]) == [("1", "2", None, None), ("3", "4", None, None)]
    with pytest.raises(km.InputError, match="different settings"):
        events_of(["a.csv", km.TableSource("c.csv", date_format="%s")])


def test_nothing_to_read(tree):
    tree({"log/_SUCCESS": "", "blank/a.csv": "", "blank/b.csv": "\n"})
    for source, message in [("log", "no file"), ("*.csv", "no file"), ("blank", "no rows")]:
        with pytest.raises(km.InputError, match=message):
            events_of(source)


def test_folders_state_columns(tree):
    tree(
        {
            "log/date=2024-05-02/user=007/part-0.csv": "item\na\n",
            "log/date=2024-05-01/user=a%2Fb/part-0.parquet": pl.DataFrame({"item": "b"}),
            "log/date=__HIVE_DEFAULT_PARTITION__/user=007/part-0.csv": "item\nc\n",
            "ymd/year=2024/month=5/day=2/part-0.csv": "user,item\n1,2\n",
            "hive/dt=20240502/part-0.csv": "user,item\n1,2\n",
            "exact/date=2024-05-02/part-0.csv": "user,item,event time\n1,2,2024-05-02 18:00\n",
        }
    )
    assert events_of("log") == [
        ("007", "c", None, None),
        ("007", "a", None, day(2024, 5, 2)),
        ("a/b", "b", None, day(2024, 5, 1)),
    ]
    assert events_of("ymd") == events_of("hive") == [("1", "2", None, day(2024, 5, 2))]
    assert events_of("exact") == [("1", "2", None, day(2024, 5, 2, 18))]


def test_a_catalogue_and_a_description_take_parts(tree):
    tree(
        {
            "jan.csv": "user,item\nann,1\n",
            "feb.csv": "user,item\nbob,3\n",
            "items/genre=War/part-0.csv": "item,title\n1,Ran\n2,Glory\n",
            "items/genre=Crime/part-0.csv": "Title,Item\nHeat,3\nFargo,4\n",
            "items/_SUCCESS": "",
            "shop.toml": 'interactions.file = ["jan.csv", "f*.csv"]\n[[tables]]\nfile = "items"\n'
            'item = "item"\nlabel = "title"\nproperties = [{ column = "genre" }]',
        }
    )
    named = km.Dataset.read(interactions=["jan.csv", "feb.csv"], items="items")
    for data in (named, km.Dataset.read("shop.toml")):
        assert len(data.interactions) == 2
        assert data.item_labels.to_list() == ["Ran", "Glory", "Heat", "Fargo"]
        assert ("3", "genre", "Genre:Crime") in data.graph.triples().rows()


@pytest.fixture
def delta(tree):
    """Ann's two plays of 1 were appended, and Bob was deleted."""
    rows = pl.DataFrame({"user": ["ann", "bob"], "item": 1, "plays": 1, "date": date(2024, 5, 1)})
    rows.write_delta("lake/log", delta_write_options={"partition_by": "date"})
    rows.write_delta("lake/log", mode="append")
    DeltaTable("lake/log").delete("\"user\" = 'bob'")


@pytest.mark.parametrize("source", ["lake/log", "lake", "lake/log/*", "lake/**/*.parquet"])
def test_a_delta_table_has_only_its_present_rows(delta, source):
    assert events_of(source) == [("ann", "1", 2, day(2024, 5, 1))]


def test_a_file_of_a_delta_table_is_refused(delta, tmp_path):
    with pytest.raises(km.InputError, match="belong to a Delta table"):
        events_of(min((tmp_path / "lake/log").glob("date=*/*.parquet")))


def test_a_delta_table_needs_its_extra(delta, monkeypatch):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(km.InputError, match="needs the extra `delta`"):
        events_of("lake/log")


def mask_second_row(log):
    """Commit a deletion vector, as Databricks does in place of writing the file again."""
    actions = map(json.loads, (log / f"{0:020}.json").read_text().splitlines())
    added = next(action["add"] for action in actions if "add" in action)
    # Delta's magic number, and a Roaring bitmap with one bucket, one container and the value 1.
    bitmap = struct.pack("<IQIIIHHIH", 1681511377, 1, 0, 12346, 1, 0, 0, 16, 1)
    stored = log.parent / "vector.bin"
    stored.write_bytes(struct.pack(">BI34sI", 1, len(bitmap), bitmap, zlib.crc32(bitmap)))
    vector = {"storageType": "p", "pathOrInlineDv": stored.as_uri(), "offset": 1}
    vector |= {"sizeInBytes": len(bitmap), "cardinality": 1}
    removal = {"remove": {"path": added["path"], "dataChange": True}}
    addition = {"add": added | {"deletionVector": vector}}
    (log / f"{1:020}.json").write_text(f"{json.dumps(removal)}\n{json.dumps(addition)}\n")


@pytest.mark.parametrize("has_vectors", ["false", "true"])
def test_the_rows_of_a_delta_table_follow_their_commits(tree, tmp_path, has_vectors):
    options = {"configuration": {"delta.enableDeletionVectors": has_vectors}}
    pl.DataFrame({"user": "ann", "item": [3, 9]}).write_delta("log", delta_write_options=options)
    if has_vectors == "true":
        mask_second_row(tmp_path / "log/_delta_log")
    else:
        DeltaTable("log").delete("item = 9")
    for item in (1, 2):
        pl.DataFrame({"user": "ann", "item": [item]}).write_delta("log", mode="append")
    assert [event[1] for event in events_of("log")] == ["3", "1", "2"]


@pytest.mark.parametrize(
    ("log", "kind"), [("metadata/snap-1-a.avro", "Iceberg"), (".hoodie/hoodie.properties", "Hudi")]
)
@pytest.mark.parametrize("source", [".", "log", "log/data/*.parquet"])
def test_other_tables_with_a_log_are_refused(tree, log, kind, source):
    tree({f"log/{log}": "x", "log/data/a.parquet": pl.DataFrame({"user": 1, "item": 2})})
    with pytest.raises(km.InputError, match=f"Apache {kind} table, which is not read"):
        events_of(source)


def test_a_streaming_job_counts_only_the_files_that_it_committed(tree):
    tree({f"log/part-{n}.csv": "user,item,plays\n1,2,3\n" for n in (0, 1)})
    tree({"log/_spark_metadata/0": 'v1\n{"path":"file:///old/log/part-1.csv","action":"add"}'})
    assert events_of("log") == [("1", "2", 3, None)]


def test_compressed_files(tree):
    text = b"user,item\n1,2\n"
    frame = pl.read_csv(text)
    tree({"a.csv.bz2": bz2.compress(text), "a.csv.xz": lzma.compress(text), "a/a.parquet": frame})
    tree({"a/README.txt": "Plays", "a/__MACOSX/._a.parquet": "x"})
    frame.write_ipc("a.feather")
    for name in ("a.csv.bz2", "a.csv.xz", "a.feather", shutil.make_archive("a", "zip", "a")):
        assert events_of(name) == [("1", "2", None, None)]
    with zipfile.ZipFile("a.zip", "a") as archive:
        archive.writestr("b.csv", text)
    with pytest.raises(km.InputError, match=r"holds 2 files.*Unpack it"):
        events_of("a.zip")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("a.tar.gz", "tar files are not read. Unpack"),
        ("a.csv.zst", "zst files are not read. Unpack"),
        ("a.orc", "orc files are not read. Export"),
        ("s3://key:s3cret@bucket/a.parquet", r"storage \(s3://\). Download"),
        ("https://example.invalid/a.csv?token=s3cret", "Download"),
        ("mysql+pymysql://ann:s3cret@example.invalid/shop#orders", "mysql:// is not read"),
        ("jdbc:mysql://example.invalid/shop?password=s3cret", "mysql:// is not read"),
        ("host=example.invalid password=s3cret#orders", "like postgresql://"),
    ],
)
def test_what_is_not_read_is_named_and_no_secret_is(source, message):
    with pytest.raises(km.InputError, match=message) as error:
        events_of(source)
    assert "s3cret" not in str(error.value)


@settings(max_examples=25)
@given(
    files=st.lists(
        st.tuples(
            st.permutations(["user", "item", "rating"]),
            st.sampled_from(["{}", '"{}"', " {} "]),
            st.sampled_from([str.lower, str.title, str.upper]),
            st.sampled_from(",;\t"),
            st.sampled_from(["", "\ufeff"]),
        ),
        min_size=2,
        max_size=4,
    )
)
def test_joined_files_are_read_under_their_own_headers(tmp_path_factory, files):
    text = ""
    for number, (names, quoting, case, separator, mark) in enumerate(files):
        row = {"user": f"u{number}", "item": f"i{number}", "rating": "4"}
        text += mark + separator.join(quoting.format(case(name)) for name in names) + "\n"
        text += separator.join(row[name] for name in names) + "\n"
    path = tmp_path_factory.getbasetemp() / "joined.csv"
    path.write_bytes(text.encode())
    assert events_of(path) == [(f"u{n}", f"i{n}", 4, None) for n in range(len(files))]


def test_a_later_header_may_have_other_names_and_more_columns(tree):
    text = "user,item\nreader,b1\nnote,SKU,customer,rating\nx,b2,bob,4\n"
    tree({"a.csv": text, "b.csv": text + "x,b3,bob,good\n"})
    assert events_of("a.csv") == [("bob", "b2", 4, None), ("reader", "b1", None, None)]
    with pytest.raises(km.InputError, match="line 5: rating 'good'"):
        events_of("b.csv")


def test_a_batch_that_is_still_being_written_is_refused(tree):
    tree({"log/part-0.csv": "user,item\na,b\n", "log/_temporary/0/part-1.csv": "user,item\n"})
    with pytest.raises(km.InputError, match="has not finished"):
        events_of("log")


def test_a_file_counts_once_if_it_is_also_in_a_table_source(tree):
    tree({"log/a.csv": "user,item,plays\na,b,1\n", "log/b.csv": "user,item,plays\na,b,2\n"})
    assert events_of(["log", km.TableSource("log/a.csv", separator=",")]) == [("a", "b", 3, None)]
