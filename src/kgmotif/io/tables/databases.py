"""The rows of a query on SQLite or PostgreSQL, which is only read."""

import codecs
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import polars as pl

from kgmotif.errors import InputError
from kgmotif.extras import require_extra
from kgmotif.files import claim_input
from kgmotif.io.tables.cell_text import cell_text
from kgmotif.io.tables.column_matching import distinct
from kgmotif.sources import setting

_BATCH_ROWS = 100_000
_CONNECT_SECONDS = 10
_NATIVE_TYPES = {bool, int, float, str, date, datetime}
# A password with a bare @, / or # would be taken for a host or a port, and so be shown in errors.
_ADDRESS = re.compile(
    r"(?i:postgres(?:ql)?)(?:\+\w+)?://(?P<login>[^@/]*@)?"
    r"(?P<place>(?:(?:\[[^\]@]*\]|[^@/:?,\[]*)(?::\d+)?)(?:/[^@?]*)?)(?P<options>\?[^@]*)?"
)
_FILE_SCHEME = re.compile(
    "https?|s?ftps?|ssh|smb|nfs|file|s3[an]?|gc?s|az|azure|adl|abfss?|wasbs?|(web)?hdfs|dbfs|hf|oss|r2"
)
_BAD_ADDRESS = (
    "A database is named by a SQLite file or like postgresql://USER@HOST:PORT/NAME. Give the "
    "password in PGPASSWORD or ~/.pgpass, or percent-encode it: %40 for @, %2F for /, %23 for #."
)


def query_sqlite(path: Path, query: str | None) -> pl.DataFrame:
    claim_input(path)
    statement = _statement(query, str(path))
    try:
        uri = f"{path.resolve().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            # Even a read-only connection could write another file, by VACUUM INTO.
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            return _fetched(connection.execute(statement), str(path))
    except sqlite3.Error as error:
        raise InputError(f"Cannot query {path}: {error}.") from None


def query_postgresql(
    address: str, query: str | None, encoding: str | None
) -> tuple[pl.DataFrame, str]:
    """The rows, and a name for the database that holds no secret."""
    _refuse_other_servers(address)
    parts = _ADDRESS.fullmatch(address)
    if not parts or re.match(r"\S*@", query or ""):
        raise InputError(_BAD_ADDRESS)
    origin = f"postgresql://{parts['place']}"
    statement = _statement(query, origin)
    require_extra("sql", "Reading PostgreSQL")
    import psycopg
    from psycopg.conninfo import conninfo_to_dict

    try:
        settings: dict[str, Any] = conninfo_to_dict(
            "postgresql://" + "".join(parts.groups(default=""))
        )
    except (psycopg.Error, ValueError):
        # Its own message quotes the address.
        raise InputError(_BAD_ADDRESS) from None
    settings.setdefault("connect_timeout", _CONNECT_SECONDS)
    # Otherwise a database that does not know its encoding (SQL_ASCII) sends text as bytes.
    settings.setdefault("client_encoding", "UTF8")
    try:
        with closing(psycopg.connect(**settings)) as connection:
            connection.read_only = True
            if encoding and connection.info.parameter_status("server_encoding") == "SQL_ASCII":
                name = codecs.lookup(encoding).name.replace("cp", "win")
                connection.execute("SELECT set_config('client_encoding', %s, false)", [name])
            # A named cursor streams its rows, and takes one query and no other statement.
            with connection.cursor("kgmotif") as cursor:
                cursor.execute(statement.encode(connection.info.encoding))
                return _fetched(cursor, origin), origin
    except (psycopg.errors.CharacterNotInRepertoire, UnicodeError):
        raise InputError(
            f"{origin} holds text that is not {encoding or 'UTF-8'}. "
            f"Name its encoding, as by {setting('encoding', 'cp1252')}."
        ) from None
    except psycopg.Error as error:
        reason = error.diag.message_primary or " ".join(str(error).split())
        raise InputError(f"Cannot query {origin}: {reason}") from None


def _refuse_other_servers(address: str) -> None:
    """Refuse the address of a kind of database that cannot be read.

    Only the scheme is shown, since the rest may hold a secret.
    """
    found = re.match(r"(?:jdbc:)?([a-z][a-z0-9]*)[\w+-]*:/", address.lower())
    if not found or found[1] in ("postgres", "postgresql", "sqlite"):
        return
    if _FILE_SCHEME.fullmatch(found[1]):
        raise InputError(
            f"A table is not read from the web or from remote storage ({found[1]}://). "
            "Download it or mount its storage, and name the file or the folder."
        )
    raise InputError(
        f"{found[1]}:// is not read: the only databases are SQLite and PostgreSQL. Export the "
        "table as CSV or Parquet, or in Python, read it into a data frame and give that."
    )


def _statement(query: str | None, origin: str) -> str:
    """The SQL for a query or for a table's name.

    >>> _statement("shop.orders", "")
    'SELECT * FROM "shop"."orders"'
    """
    if not query or query.isspace():
        raise InputError(f"Add a table or a query to the database, as in '{origin}#events'.")
    if re.fullmatch(r"[\w.-]+", query):
        return "SELECT * FROM " + ".".join(f'"{name}"' for name in query.split("."))
    return query


def _fetched(cursor: Any, origin: str) -> pl.DataFrame:
    if not cursor.description:
        raise InputError(f"{origin}: the query must be a SELECT.")
    names = distinct([column[0] for column in cursor.description])
    batches = [pl.DataFrame(schema=dict.fromkeys(names, pl.Null))]
    while rows := cursor.fetchmany(_BATCH_ROWS):
        columns = map(_column, zip(*rows, strict=True))
        batches.append(pl.DataFrame(dict(zip(names, columns, strict=True))))
    return pl.concat(batches, how="vertical_relaxed")


def _column(values: Sequence[Any]) -> pl.Series:
    """A column of text, unless all values have one plain type. SQLite may mix them."""
    types = set(map(type, values)) - {type(None)}
    if types == {datetime}:
        # One column of PostgreSQL may have several offsets, and Polars takes only some.
        values = [each.astimezone(UTC) if each and each.tzinfo else each for each in values]
    if len(types) <= 1 and types <= _NATIVE_TYPES:
        return pl.Series(values)
    return pl.Series([None if value is None else cell_text(value) for value in values])
