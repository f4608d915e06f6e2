"""Events, a graph, and the catalogue that joins them."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kgmotif.arrays import Int32
from kgmotif.data.graph import Graph
from kgmotif.data.ids import Ids
from kgmotif.data.interactions import Interactions
from kgmotif.data.linking import example_subjects, item_classes, with_item_ids
from kgmotif.data.tables import Source
from kgmotif.errors import InputError, quoted
from kgmotif.files import PathLike

UNTYPED_ITEM_CLASS = "Item"


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """An item is the graph's node with the item's id.

    The catalogue, `items`, is the items with events plus the other nodes of their class.

    >>> events = pl.DataFrame({"user": ["u1", "u2"], "item": ["m1", "m1"]})
    >>> facts = pl.DataFrame({"subject": ["m1", "m2"], "predicate": "type", "object": "Film"})
    >>> Dataset.read(interactions=events, graph=facts)
    <Dataset: 2 events, 2 users, 2 items, 0 facts>
    """

    interactions: Interactions
    graph: Graph
    item_class: str

    @classmethod
    def read(
        cls,
        description: PathLike | None = None,
        *,
        interactions: Source = None,
        graph: Source = None,
        item_prefix: str | None = None,
        item_links: Source = None,
    ) -> "Dataset":
        """Read a TOML dataset description or a known data set, or events and a graph.

        Args:
            interactions: A file, a data frame or `Interactions`.
            graph: A source of `Graph.read`, a list of them, or a `Graph`.
            item_prefix: What comes before an item's id in its IRI.
            item_links: A table of `item` and `iri`, in place of a prefix.
        """
        if description is not None:
            if any(each is not None for each in (interactions, graph, item_prefix, item_links)):
                raise InputError(
                    "Give a dataset description, or interactions and a graph; not both."
                )
            # Imported here because pydantic is slow to load, and serving never needs it.
            from kgmotif.data.known.folders import is_known, read_known
            from kgmotif.data.mapping import read_described

            if is_known(Path(description)):
                return read_known(Path(description))
            return cls.join(*read_described(description))
        if interactions is None:
            raise InputError("Give interactions and a graph, or a dataset description.")
        if not isinstance(interactions, Interactions):
            interactions = Interactions.read(interactions)
        if not isinstance(graph, Graph):
            sources = graph if isinstance(graph, list | tuple) else [graph] * (graph is not None)
            graph = Graph.read(*sources)
        linked = with_item_ids(graph, interactions.items, item_prefix, item_links)
        return cls.join(interactions, linked)

    @classmethod
    def join(cls, interactions: Interactions, graph: Graph) -> "Dataset":
        nodes = graph.nodes.find(interactions.items.text)
        if len(graph.nodes) and (nodes < 0).all():
            raise InputError(
                f"No item is a node of the graph. Items look like "
                f"{quoted(interactions.items.text.head(3))}, and the graph's subjects like "
                f"{example_subjects(graph)}. "
                "Use the same ids in both, or give --item-prefix or a link table (--item-links)."
            )
        classes = item_classes(graph, nodes)
        members = graph.nodes.take(graph.typed_nodes[np.isin(graph.declared_types, classes)])
        catalogue = Ids.sorted(interactions.items.text, members)
        name = graph.classes[classes[0]] if len(classes) == 1 else UNTYPED_ITEM_CLASS
        return cls(interactions.with_items(catalogue), graph, name)

    @property
    def users(self) -> Ids:
        return self.interactions.users

    @property
    def items(self) -> Ids:
        return self.interactions.items

    @cached_property
    def item_nodes(self) -> Int32:
        """Each item's node in the graph, or -1."""
        return self.graph.nodes.find(self.items.text)

    @cached_property
    def item_labels(self) -> pl.Series:
        nodes = pl.Series(self.item_nodes)
        return self.graph.labels.gather(nodes.set(nodes < 0, None)).fill_null(self.items.text)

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
        return {
            "interactions": self.interactions.to_state(),
            "graph": self.graph.to_state(),
            "item_class": self.item_class,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Dataset":
        interactions = Interactions.from_state(state["interactions"])
        return cls(interactions, Graph.from_state(state["graph"]), state["item_class"])
