"""What the film data sets share: finding their files, and describing their tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kgmotif.data.dataset import Dataset
from kgmotif.data.graph import Graph
from kgmotif.data.interactions import Interactions
from kgmotif.io.descriptions.mapping import described_users, with_tables
from kgmotif.io.descriptions.sections import Description
from kgmotif.io.linking import joined_dataset
from kgmotif.io.tables.table import Table

Keys = dict[str, Any]
"""A part of a dataset description."""


class DescribedTable(NamedTuple):
    """A table, and its section of a dataset description but for the `file`."""

    table: Table
    section: Keys


def find(folder: Path, *names: str) -> Path | None:
    """The first of these files that is there, gzipped or not."""
    paths = (folder / f"{name}{ending}" for name in names for ending in ("", ".gz"))
    return next((path for path in paths if path.is_file()), None)


def film_dataset(
    events: Interactions, parts: Sequence[DescribedTable], phrases: dict[str, str] | None = None
) -> Dataset:
    # A description knows its tables by their files.
    loaded = {str(Path(f"table {n}").absolute()): part.table for n, part in enumerate(parts)}
    sections = [{"file": file, **part.section} for file, part in zip(loaded, parts, strict=True)]
    description = Description.model_validate(
        {
            "items": {"class": "Film", "plural": "films"},
            "tables": [section for section in sections if "item" in section],
            "users": [section for section in sections if "user" in section],
            "phrases": phrases or {},
        }
    )
    graph = with_tables(Graph.read(), description, events.items, loaded)
    return joined_dataset(events, graph, described_users(description, events.users, loaded))
