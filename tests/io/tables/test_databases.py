import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

import pytest

import kgmotif as km
from kgmotif.cli import run
from kgmotif.errors import InputError
from kgmotif.io.tables import databases

PASSWORD = "s3cret@/#%s3cret"
SHOP = """
CREATE TABLE "order" (customer_id integer, sku text, stars numeric, created_at timestamptz);
INSERT INTO "order" VALUES (1, '007', 4, NULL), (1, '7', 3.5, '2020-04-03 02:00:00+02'),
    (2, '7', NULL, '2020-04-03 00:00:00+00');
CREATE TABLE products (sku text, genre text);
INSERT INTO products VALUES ('007', 'Crime'), ('7', 'Crime'), ('8', 'War');
"""
APRIL = datetime(2020, 4, 3, tzinfo=UTC).timestamp()
EVENTS = [("1", "007", 4, None), ("1", "7", 3.5, APRIL), ("2", "7", None, APRIL)]


@pytest.fixture(scope="module")
def sqlite(tmp_path_factory):
    path = tmp_path_factory.mktemp("sqlite") / "my shop.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(SHOP)
    return str(path)


@pytest.fixture(scope="module")
def postgresql():
    """The address of a new server, which listens only on a socket in its own folder."""
    psycopg = pytest.importorskip("psycopg")
    initdb = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    # PostgreSQL refuses to run as root, and pytest's folders are closed to other users.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:

        def call(program, *words):
            line = [Path(initdb).with_name(program), "-D", "data", *words]
            subprocess.run(line, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)
        call("initdb", "-U", "ann", "-A", "password", "--pwfile=password", "-E", "UTF8", "-N")
        call("pg_ctl", "-l", "log", "-o", f"-h '' -k {folder} -p 5432", "start")
        try:
            address = f"postgresql://ann:{quote(PASSWORD, '')}@/postgres?host={folder}&port=5432"
            with psycopg.connect(address) as connection:
                connection.execute(SHOP)
            yield address
        finally:
            call("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def database(request):
    return request.getfixturevalue(request.param)


def events_of(source):
    return km.Interactions.read(source).to_frame().rows()


@pytest.mark.parametrize("batch_rows", [1, 100])
def test_a_table_or_a_query(database, monkeypatch, batch_rows):
    monkeypatch.setattr(databases, "_BATCH_ROWS", batch_rows)
    assert events_of(f"{database}#order") == EVENTS
    query = """SELECT * FROM "order"\nWHERE sku LIKE '0%' AND sku <> 'a@b//#.ttl';"""
    assert events_of(f"{database}#{query}") == EVENTS[:1]


def test_a_graph_from_a_query(database):
    query = "SELECT sku AS subject, 'genre' AS predicate, genre AS object FROM products"
    facts = km.Graph.read(f"{database}#{query}").triples().rows()
    assert sorted(facts) == [
        ("007", "genre", "Crime"),
        ("7", "genre", "Crime"),
        ("8", "genre", "War"),
    ]


@pytest.mark.parametrize(
    "query",
    [
        'DELETE FROM "order"',
        'SELECT 1; COMMIT; DELETE FROM "order"',
        'WITH gone AS (DELETE FROM "order" RETURNING *) SELECT * FROM gone',
        "VACUUM INTO 'copy.db'",
    ],
)
def test_the_database_is_only_read(database, query, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="Cannot query"):
        events_of(f"{database}#{query}")
    assert events_of(f"{database}#order") == EVENTS
    assert not list(tmp_path.iterdir())


def test_a_query_runs_in_a_read_only_transaction(postgresql):
    query = "SELECT current_setting('transaction_read_only') AS uid, 1 AS item"
    assert events_of(f"{postgresql}#{query}")[0][0] == "on"


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ("", "Add a table or a query"),
        ("#nothing", "Cannot query.*nothing"),
        ("#products", "has no column 'user'"),
        ('#SELECT * FROM "order" WHERE 1 = 0', "has no events"),
    ],
)
def test_mistakes_get_their_cause(database, part, message):
    with pytest.raises(InputError, match=message) as error:
        events_of(database + part)
    assert "s3cret" not in str(error.value)


def test_a_database_that_does_not_know_its_encoding_gives_text(postgresql):
    import psycopg

    with psycopg.connect(postgresql, autocommit=True) as connection:
        connection.execute("CREATE DATABASE old ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    old = postgresql.replace("/postgres?", "/old?")
    with psycopg.connect(old) as connection:
        connection.execute(r"CREATE TABLE utf8 AS SELECT E'Zo\xc3\xab' AS uid, 'A-7' AS item")
        connection.execute(r"CREATE TABLE latin AS SELECT E'Zo\xeb' AS uid, 'A-7' AS item")
    expected = [("Zoë", "A-7", None, None)]
    assert events_of(f"{old}#SELECT * FROM utf8 WHERE uid = 'Zoë'") == expected
    assert events_of(km.TableSource(f"{old}#latin", encoding="cp1252")) == expected
    with pytest.raises(InputError, match=r"not UTF-8.*--encoding"):
        events_of(f"{old}#latin")


def test_decimals_uuids_and_offsets_of_postgresql(postgresql):
    key = "0b7e1c52-9a41-4c8e-b1d0-5f2a6c3e7d90"
    query = f"""SELECT 100::numeric(38,10) AS uid, '{key}'::uuid AS item,
        '1970-01-02 05:30+05:30'::timestamptz AS ts"""
    source = f"{postgresql}&options=-cTimeZone%3D-05:30#{query}"
    assert events_of(source) == [("100", key, None, 86_400)]


def test_a_missing_file_is_not_made(tmp_path):
    with pytest.raises(InputError, match="unable to open"):
        events_of(f"sqlite:///{tmp_path}/absent#order")
    assert not list(tmp_path.iterdir())


def test_a_bad_address_does_not_show_its_password(postgresql, monkeypatch, tmp_path):
    # An address that lost its host must not reach the machine's own server.
    monkeypatch.setenv("PGHOST", str(tmp_path))
    encoded = quote(PASSWORD, "")
    for address in [
        *(
            postgresql.replace(encoded, wrong)
            for wrong in ("s3cret", PASSWORD, "s3cret%", "s3cret/")
        ),
        postgresql.replace("postgresql", "mysql", 1),
        postgresql.replace(f":{encoded}", "") + "&password=s3cret",
        postgresql + "&nonsense",
    ]:
        with pytest.raises(InputError) as error:
            events_of(f"{address}#order")
        assert "s3cret" not in str(error.value) + repr(km.TableSource(address))


def test_the_command_line_and_a_description(database, write, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("SHOP", database)
    description = """
        interactions = { file = "$SHOP#order" }
        tables = [{ file = "$SHOP#products", item = "sku", properties = [{ column = "genre" }] }]
    """
    for options in (
        ["--interactions", f"{database}#order", "--items", f"{database}#products"],
        ["--dataset", str(write("shop.toml", description))],
    ):
        with pytest.raises(SystemExit) as stop:
            run(["fit", *options, "--model", "popularity", "-o", str(tmp_path / "m.kgm")])
        assert not stop.value.code
        data = km.load(tmp_path / "m.kgm").data
        assert (data.interactions.to_frame().rows(), len(data.graph)) == (EVENTS, 3)
        assert "s3cret" not in "".join(capsys.readouterr())
        assert b"s3cret" not in (tmp_path / "m.kgm").read_bytes()
