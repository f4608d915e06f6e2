"""How the item and user tables that were given to `Dataset.read` were understood."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ColumnNote:
    """What a column was read as, or why it was left out.

    Attributes:
        table: The table's name, as messages give it.
        column: The column's header.
        used: Whether anything was read from it.
        reading: What it was read as, or why it was not, in words.
    """

    table: str
    column: str
    used: bool
    reading: str


@dataclass(frozen=True)
class Inferred:
    """The dataset description that was inferred for some tables, with a note on each column.

    Attributes:
        description: Its sections, in the plain dicts and lists that a TOML file would give.
        notes: A list for each item table, then one for each user table.
    """

    description: dict[str, Any]
    notes: list[list[ColumnNote]]
