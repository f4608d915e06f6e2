"""Events, a graph, and the catalogue that joins them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal
from unicodedata import normalize

import numpy as np
import polars as pl

from kgmotif.arrays import Int32
from kgmotif.data.graph import Graph
from kgmotif.data.ids import Id, Ids, id_text, several
from kgmotif.data.inferred import Inferred
from kgmotif.data.interactions import Interactions
from kgmotif.data.spellings import float_twin, is_caseless
from kgmotif.data.stored_events import events_from_state, events_to_state
from kgmotif.data.terms import short_names
from kgmotif.data.texts import IN_DESCRIPTION, IN_TITLE
from kgmotif.data.users import UserFacts
from kgmotif.derived import Deriver, derived_by_item
from kgmotif.files import PathLike
from kgmotif.sources import Source


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Deriver):
    """Events and a graph, joined by their items.

    An item is the graph's node with the item's id. The catalogue, `items`, is the items with events
    plus the other nodes of their class.

    >>> events = pl.DataFrame({"user": ["u1", "u2"], "item": ["m1", "m1"]})
    >>> facts = pl.DataFrame({"subject": ["m1", "m2"], "predicate": "type", "object": "Film"})
    >>> Dataset.read(interactions=events, graph=facts)
    <Dataset: 2 events, 2 users, 2 items, 0 facts>

    Attributes:
        interactions: The events.
        graph: The facts about the items.
        item_class: The class of the graph that the items belong to.
        user_facts: What a user table says. Its users are among `users`, with events or without.
        inferred: How the `items` and `users` given to `read` were understood. It is not stored.
        stores: For each store of live updates that it has read, the number of the last event.
        retired: The ids of the items that no list shows. They still count in histories.
        retires_unlisted: Whether an item that is known only from its events is retired.
        event_types: What the events' source said that its own types mean. It holds for posted
            events too.
    """

    interactions: Interactions
    graph: Graph
    item_class: str
    user_facts: UserFacts | None = None
    inferred: Inferred | None = None
    stores: dict[str, int] = field(default_factory=dict)
    retired: frozenset[str] = frozenset()
    retires_unlisted: bool = False
    event_types: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(
        cls,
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
        unlisted: Literal["retire", "keep"] | None = None,
    ) -> "Dataset":
        """Read events together with tables or a graph, or what a description or a folder holds.

        Args:
            description: A TOML dataset description, or the folder or name of a known data set.
                It takes the place of all the other arguments.
            interactions: The events: a source of `Interactions.read`, or `Interactions`.
            graph: A source of `Graph.read`, a list of them, or a `Graph`.
            items: A catalogue whose columns become facts, or a list of such tables.
            users: The same for facts about users.
            items_id: The column of `items` that holds the ids, if that cannot be told.
            users_id: The same for `users`.
            item_prefix: What comes before an item's id in its IRI.
            item_links: A table of `item` and `iri`, in place of a prefix.
            unlisted: Whether to "retire" or "keep" the items that have events, but are in no item
                table or graph. By default they are retired where an item table is the catalogue.

        Returns:
            The dataset, with the ids spelt as the catalogue and the user table spell them.

        Raises:
            InputError: If the arguments do not go together, a source cannot be read, or no item
                is a node of the graph.
            LimitError: If an endpoint holds too many triples.
        """
        from kgmotif.io.dataset_reading import read_dataset

        return read_dataset(
            description,
            interactions=interactions,
            graph=graph,
            items=items,
            users=users,
            items_id=items_id,
            users_id=users_id,
            item_prefix=item_prefix,
            item_links=item_links,
            unlisted=unlisted,
        )

    @property
    def users(self) -> Ids:
        """The ids of the users: those with events, and those of a user table."""
        return self.interactions.users

    @property
    def items(self) -> Ids:
        """The ids of the catalogue's items."""
        return self.interactions.items

    @property
    def n_items(self) -> int:
        """The size of the catalogue."""
        return len(self.items)

    @derived_by_item
    def item_nodes(self, start: int) -> Int32:
        """Each item's node in the graph, or -1."""
        return self.graph.nodes.find(self.items.text[start:])

    @derived_by_item
    def item_labels(self, start: int) -> pl.Series:
        """Each item's label, or else its id."""
        nodes = pl.Series(self.item_nodes[start:])
        labels = self.graph.labels.gather(nodes.set(nodes < 0, None))
        return labels.fill_null(self.items.text[start:])

    @cached_property
    def item_texts(self) -> pl.DataFrame:
        """Each item's title and description, or null. A label that is only an id is no title."""
        return self.item_texts_from(0)

    def item_texts_from(self, start: int) -> pl.DataFrame:
        """The `item_texts` of the items from this one on."""
        ids = self.items.text[start:]
        labels = self.item_labels[start:]
        sources = short_names(self.graph.aliases["source"]).implode()
        is_id = (labels == ids) | (labels == short_names(ids)) | labels.is_in(sources)
        # "Fargo" may well be both.
        titles = labels.set(is_id & ~labels.str.contains(r"^\pL+$"), None)
        own = self.graph.texts.filter(pl.col("term").is_in(ids.implode()))
        texts = own.group_by("term").agg(pl.col("text").str.join("\n"))
        described = ids.to_frame("term").join(texts, on="term", how="left", maintain_order="left")
        return pl.DataFrame({IN_TITLE: titles, IN_DESCRIPTION: described["text"]})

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
        items = self.items.followed_by(terms)
        return self.grown(interactions=replace(self.interactions, items=items))

    def grown(self, **fields: Any) -> "Dataset":
        """A copy with other values of some fields. Its catalogue must begin with this one's."""
        data = replace(self, **fields)
        if data.keeps_items_of(self):
            data.inherit(self.derived)
        return data

    def keeps_items_of(self, earlier: "Dataset") -> bool:
        """Whether it has grown from that dataset with no change to what that says of its items."""
        return self.graph.edition is earlier.graph.edition

    def with_event_types(self, stated: Mapping[str, str] | None) -> "Dataset":
        """The dataset with the `event_types` that its events were read by, if there were any."""
        if not stated:
            return self
        return replace(self, event_types={str(name): usual for name, usual in stated.items()})

    def __repr__(self) -> str:
        return (
            f"<Dataset: {len(self.interactions):,} events, {len(self.users):,} users, "
            f"{len(self.items):,} items, {len(self.graph):,} facts>"
        )

    def to_state(self) -> dict[str, Any]:
        """The arrays, tables and JSON values that a model file stores."""
        return {
            "interactions": events_to_state(self.interactions),
            "graph": self.graph.to_state(),
            "item_class": self.item_class,
            "user_facts": self.user_facts and self.user_facts.to_state(),
            "stores": self.stores,
            "retired": pl.DataFrame({"item": sorted(self.retired)}, {"item": pl.String}),
            "retires_unlisted": self.retires_unlisted,
            "event_types": self.event_types,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Dataset":
        """The reverse of `to_state`."""
        interactions = events_from_state(state["interactions"])
        stored = state["user_facts"]
        user_facts = stored and UserFacts.from_state(interactions.users, stored)
        graph = Graph.from_state(state["graph"])
        return cls(
            interactions,
            graph,
            state["item_class"],
            user_facts,
            stores=state["stores"],
            retired=frozenset(state["retired"]["item"]),
            retires_unlisted=state["retires_unlisted"],
            event_types=state.get("event_types", {}),
        )
