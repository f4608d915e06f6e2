"""Reads a whole dataset: a known one, a described one, or events with tables or a graph."""

from dataclasses import replace
from pathlib import Path

from kgmotif.data.dataset import Dataset
from kgmotif.data.graph import Graph
from kgmotif.data.interactions import Interactions
from kgmotif.errors import InputError
from kgmotif.files import PathLike
from kgmotif.io.events.choices import Choices
from kgmotif.io.events.reading import read_interactions
from kgmotif.io.linking import joined_dataset, with_item_ids
from kgmotif.io.unlisted import Unlisted, check_unlisted, with_unlisted
from kgmotif.sources import Source, TableSource


def read_dataset(
    description: PathLike | None = None,
    *,
    interactions: Source | Interactions | None = None,
    graph: Source | Graph | None = None,
    items: Source | None = None,
    users: Source | None = None,
    items_id: str | None = None,
    users_id: str | None = None,
    item_prefix: str | None = None,
    item_links: Source | None = None,
    unlisted: Unlisted | None = None,
    choices: Choices | None = None,
) -> Dataset:
    """A dataset from any of its sources. This is `Dataset.read`, which documents the arguments.

    Args:
        choices: Who chose what, if `interactions` has only the users and items, as on a cluster.
    """
    check_unlisted(unlisted)
    if description is not None:
        sources = (interactions, graph, items, users, item_links, unlisted)
        if any(source is not None for source in sources) or items_id or users_id or item_prefix:
            raise InputError("Give a dataset description, or tables and a graph; not both.")
        return _read_known_or_described(description)
    if interactions is None:
        raise InputError("Give interactions and a graph, or a dataset description.")
    event_types = interactions.event_types if isinstance(interactions, TableSource) else None
    if not isinstance(interactions, Interactions):
        interactions = read_interactions(interactions)
    if not isinstance(graph, Graph):
        graph = Graph.read(*_as_list(graph))
    graph = with_item_ids(graph, interactions.items, item_prefix, item_links)
    if (items_id and items is None) or (users_id and users is None):
        raise InputError("An id column needs its table: add --items FILE or --users FILE.")
    if items is None and users is None:
        data = with_unlisted(joined_dataset(interactions, graph), unlisted, is_catalogued=False)
    else:
        tables = {"item": (_as_list(items), items_id), "user": (_as_list(users), users_id)}
        choices = choices or Choices.of(interactions)
        data = _with_inferred_tables(interactions, graph, tables, choices, unlisted)
    return data.with_event_types(event_types)


def _read_known_or_described(path: PathLike) -> Dataset:
    # Descriptions are imported only when they are used, because pydantic is slow to load.
    from kgmotif.io.datasets.folders import is_known, read_known
    from kgmotif.io.descriptions.mapping import read_described

    if is_known(Path(path)):
        return read_known(Path(path))
    return read_described(path)


def _with_inferred_tables(
    interactions: Interactions,
    graph: Graph,
    tables: dict[str, tuple[list[Source], str | None]],
    choices: Choices,
    unlisted: Unlisted | None,
) -> Dataset:
    """Infer a description of the item and user tables, and read them by it."""
    from kgmotif.io.descriptions.inference import description_of, infer
    from kgmotif.io.descriptions.mapping import described_users, with_tables

    inferred, loaded = infer(interactions, graph, tables, choices)
    description = description_of(inferred)
    is_catalogued = description.has_catalogue(has_graph=len(graph.nodes) > 0)
    graph = with_tables(graph, description, interactions.items, loaded)
    user_facts = described_users(description, interactions.users, loaded)
    data = replace(joined_dataset(interactions, graph, user_facts), inferred=inferred)
    return with_unlisted(data, unlisted, is_catalogued=is_catalogued)


def _as_list(sources: Source | None) -> list[Source]:
    if sources is None:
        return []
    return list(sources) if isinstance(sources, list | tuple) else [sources]
