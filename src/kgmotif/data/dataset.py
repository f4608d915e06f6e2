"""Events, a graph, and the catalogue that joins them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

import numpy as np
import polars as pl

from kgmotif.arrays import Int32
from kgmotif.data.graph import Graph
from kgmotif.data.ids import Id, Ids, id_text, several
from kgmotif.data.interactions import Interactions
from kgmotif.data.linking import (
    catalogue_of,
    has_any,
    item_spellings,
    no_item_is_a_node,
    user_spellings,
    with_item_ids,
)
from kgmotif.data.spellings import float_twin, is_caseless
from kgmotif.data.users import UserFacts
from kgmotif.errors import InputError
from kgmotif.files import PathLike
from kgmotif.io.events.placeholders import mean_nothing
from kgmotif.sources import Source

if TYPE_CHECKING:
    from kgmotif.io.descriptions.inference import Inferred


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """An item is the graph's node with the item's id.

    The catalogue, `items`, is the items with events plus the other nodes of their class.

    >>> events = pl.DataFrame({"user": ["u1", "u2"], "item": ["m1", "m1"]})
    >>> facts = pl.DataFrame({"subject": ["m1", "m2"], "predicate": "type", "object": "Film"})
    >>> Dataset.read(interactions=events, graph=facts)
    <Dataset: 2 events, 2 users, 2 items, 0 facts>

    Attributes:
        user_facts: What a user table says. Its users are among `users`, with events or without.
        inferred: How the `items` and `users` given to `read` were understood. It is not stored.
        stores: For each store of live updates that it has read, the number of the last event.
    """

    interactions: Interactions
    graph: Graph
    item_class: str
    user_facts: UserFacts | None = None
    inferred: "Inferred | None" = None
    stores: dict[str, int] = field(default_factory=dict)

    @classmethod
    def read(
        cls,
        description: PathLike | None = None,
        *,
        interactions: Source | None = None,
        graph: Source | None = None,
        items: Source | None = None,
        users: Source | None = None,
        items_id: str | None = None,
        users_id: str | None = None,
        item_prefix: str | None = None,
        item_links: Source | None = None,
    ) -> "Dataset":
        """Read a TOML dataset description or a known data set, or events with tables or a graph.

        Args:
            interactions: A file, a data frame or `Interactions`.
            graph: A source of `Graph.read`, a list of them, or a `Graph`.
            items: A catalogue whose columns become facts, or a list of such tables.
            users: The same for facts about users.
            items_id: The column of `items` that holds the ids, if that cannot be told.
            users_id: The same for `users`.
            item_prefix: What comes before an item's id in its IRI.
            item_links: A table of `item` and `iri`, in place of a prefix.
        """
        if description is not None:
            sources = (interactions, graph, items, users, item_links)
            if any(each is not None for each in sources) or items_id or users_id or item_prefix:
                raise InputError("Give a dataset description, or tables and a graph; not both.")
            # Imported here because pydantic is slow to load, and serving never needs it.
            from kgmotif.io.datasets.folders import is_known, read_known
            from kgmotif.io.descriptions.mapping import read_described

            if is_known(Path(description)):
                return read_known(Path(description))
            return cls.join(*read_described(description))
        if interactions is None:
            raise InputError("Give interactions and a graph, or a dataset description.")
        if not isinstance(interactions, Interactions):
            interactions = Interactions.read(interactions)
        if not isinstance(graph, Graph):
            graph = Graph.read(*_listed(graph))
        graph = with_item_ids(graph, interactions.items, item_prefix, item_links)
        if (items_id and items is None) or (users_id and users is None):
            raise InputError("An id column needs its table: add --items FILE or --users FILE.")
        if items is None and users is None:
            return cls.join(interactions, graph)
        from kgmotif.io.descriptions.inference import infer
        from kgmotif.io.descriptions.mapping import described_users, with_tables

        tables = {"item": (_listed(items), items_id), "user": (_listed(users), users_id)}
        inferred, loaded = infer(interactions, graph, tables)
        graph = with_tables(graph, inferred.description, interactions.items, loaded)
        user_facts = described_users(inferred.description, interactions.users, loaded)
        return replace(cls.join(interactions, graph, user_facts), inferred=inferred)

    @classmethod
    def join(
        cls, interactions: Interactions, graph: Graph, user_facts: UserFacts | None = None
    ) -> "Dataset":
        """Index the events into the whole catalogue, and into all the users of `user_facts`.

        The events' ids take the spelling that the catalogue and the user table have.
        """
        users_spelt = user_spellings(interactions.users, user_facts)
        items_spelt = item_spellings(graph, interactions.items)
        interactions = interactions.spelt_like(users_spelt, items_spelt)
        if len(graph.nodes) and not has_any(graph, interactions.items.text):
            raise no_item_is_a_node(graph, interactions.items)
        members, item_class = catalogue_of(graph, interactions.items)
        # An order export that is its own catalogue has rows with no item too.
        members = members.filter(~mean_nothing(members))
        interactions = interactions.with_items(Ids.sorted(interactions.items.text, members))
        if user_facts is not None:
            users = Ids.sorted(interactions.users.text, user_facts.users.text)
            interactions, user_facts = interactions.with_users(users), user_facts.with_users(users)
        return cls(interactions, graph, item_class, user_facts)

    @property
    def users(self) -> Ids:
        """Those with events, and those of a user table."""
        return self.interactions.users

    @property
    def items(self) -> Ids:
        """The catalogue."""
        return self.interactions.items

    @cached_property
    def item_nodes(self) -> Int32:
        """Each item's node in the graph, or -1."""
        return self.graph.nodes.find(self.items.text)

    @cached_property
    def item_labels(self) -> pl.Series:
        """Each item's label, or else its id."""
        nodes = pl.Series(self.item_nodes)
        return self.graph.labels.gather(nodes.set(nodes < 0, None)).fill_null(self.items.text)

    def user_spelling(self, user: str) -> str:
        """The known user whom an id means, or else the id itself.

        Without a user table, and among ids such as `aB`, a twin may be someone else.
        """
        if self.users.find_each([user])[0] >= 0:
            return user
        if self.user_facts is not None or is_caseless(user):
            index = self.users.find_twins([user])[0]
            return user if index < 0 else self.users[index]
        same = [float_twin(user), normalize("NFC", user), normalize("NFD", user)]
        recased = [user.lower(), user.upper()]
        if (self.users.find_each(recased) >= 0).any() and self._have_users_one_case:
            same += recased
        index = self.users.find_each(same).max()
        return user if index < 0 else self.users[index]

    def require_users(self, users: Id | Iterable[Id]) -> Int32:
        """The index of each user; all must be known."""
        given = several(users)
        indices = self.users.find_each(given)
        for place in np.flatnonzero(indices < 0):
            spelt = self.user_spelling(id_text(given[place]))
            indices[place] = self.users.find_each([spelt])[0]
            if indices[place] < 0:
                raise self.users.unknown("user", spelt)
        return indices

    @cached_property
    def _have_users_one_case(self) -> bool:
        ids = self.users.text
        return ids.equals(ids.str.to_lowercase()) or ids.equals(ids.str.to_uppercase())

    def with_nodes_as_items(self, terms: pl.Series) -> "Dataset":
        """The catalogue with these nodes added at its end, so that no index changes."""
        items = Ids(pl.concat([self.items.text, terms]))
        return replace(self, interactions=replace(self.interactions, items=items))

    def __repr__(self) -> str:
        return (
            f"<Dataset: {len(self.interactions):,} events, {len(self.users):,} users, "
            f"{len(self.items):,} items, {len(self.graph):,} facts>"
        )

    def to_state(self) -> dict[str, Any]:
        """The arrays, tables and JSON values that a model file stores."""
        return {
            "interactions": self.interactions.to_state(),
            "graph": self.graph.to_state(),
            "item_class": self.item_class,
            "user_facts": self.user_facts and self.user_facts.to_state(),
            "stores": self.stores,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Dataset":
        """The reverse of `to_state`."""
        interactions = Interactions.from_state(state["interactions"])
        stored = state["user_facts"]
        user_facts = stored and UserFacts.from_state(interactions.users, stored)
        graph, stores = Graph.from_state(state["graph"]), state["stores"]
        return cls(interactions, graph, state["item_class"], user_facts, stores=stores)


def _listed(sources: Source) -> list[Source]:
    return list(sources) if isinstance(sources, list | tuple) else [sources] * (sources is not None)
