"""The names of paths of two hops, such as "director/born_in=Korea"."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from kgmotif.arrays import Int32
from kgmotif.data.graph import Graph
from kgmotif.data.names import BACKWARDS, find_term, shortest_names
from kgmotif.errors import UnknownIdError
from kgmotif.features.facts import hops_from, item_hops
from kgmotif.features.matrix import ItemFeatures
from kgmotif.features.path_columns import MOST_RELATIONS, PathRoute, middle_class

_THEN = "/"
# The names of properties may have slashes of their own.
_MOST_SLASHES = 20


@dataclass(frozen=True, eq=False)
class PathNames:
    """Both ways between paths and their names."""

    features: ItemFeatures
    _hops_by_relation: dict[int, pl.DataFrame] = field(default_factory=dict, init=False)

    @property
    def graph(self) -> Graph:
        """The graph that the paths are in."""
        return self.features.facts.graph

    def route(self, name: str | None) -> PathRoute | None:
        """The route that a name such as "director/born_in" means, unless it is a property's."""
        if name is None or not 0 < name.count(_THEN) <= _MOST_SLASHES:
            return None
        if name in self._property_names or name in self.graph.vocabulary.constants:
            return None
        parts = name.split(_THEN)
        for place in range(1, len(parts)):
            with suppress(UnknownIdError):
                first = self._relation(_THEN.join(parts[:place]))
                second = self._relation(_THEN.join(parts[place:]))
                # As with a fact, the mark may be left out where items are only ever the object.
                return PathRoute(first if first in self._first_relations else first | 1, second)
        return None

    def find(self, route: PathRoute, value: str) -> list[int]:
        """The features of this route whose end has this id, or else this label."""
        if self.features.paths is None or max(route) >= MOST_RELATIONS:
            return []
        keys = route.keys(np.unique(self._last_hops(route, value)["far"].to_numpy()))
        known = self.features.keys
        places = known.searchsorted(keys).clip(max=len(known) - 1)
        return list(places[known[places] == keys].tolist())

    def name(self, feature: int) -> str:
        """The name from which `find` leads back to a feature."""
        assert self.features.paths
        route, end = self.features.paths.path(feature)
        label = self.graph.labels[end]
        value = label if self.find(route, label) == [feature] else self.graph.nodes[end]
        return f"{self._route_name(route)}={value}"

    def items(self, route: PathRoute, value: str | None = None) -> Int32:
        """The items with a path to this value, or to any, whether or not it is a feature."""
        middles = self._last_hops(route, value).group_by("near").agg("far", n_ends=pl.len())
        middles = middles.select("n_ends", far="near", end=pl.col("far").list.first())
        paths = self._first_hops.filter(relation=route.first).join(middles, on="far")
        # An item is not the end of its own path.
        paths = paths.filter((pl.col("n_ends") > 1) | (pl.col("near") != pl.col("end")))
        return np.unique(paths["item"].to_numpy())

    def in_pattern(self, pattern: Mapping[str, Any], middle: int) -> tuple[str, str]:
        """The route's name and the end's id of a pattern's path through an abstract node.

        Raises:
            LookupError: If the node asks for more, or for less, than a path does.
        """
        hops = []
        for edge in pattern["edges"]:
            source = edge["source"]
            target = edge["target"]
            if middle in (source, target):
                is_backwards = target == 0 or (source != 0 and target == middle)
                other = target if source == middle else source
                hops.append((other, self._relation(edge["predicate"]) + is_backwards))
        if len(hops) != 2:
            raise LookupError(middle)
        (start, first), (end, second) = sorted(hops)
        nodes = pattern["nodes"]
        is_any = nodes[middle]["term"] == middle_class(self.graph, first)
        if start != 0 or nodes[end].get("abstract") or not is_any:
            raise LookupError(middle)
        return self._route_name(PathRoute(first, second)), nodes[end]["term"]

    def unknown(self, route: PathRoute, value: str) -> UnknownIdError:
        """The error for a path that is no feature."""
        name = f"{self._route_name(route)}={value}"
        if len(self.items(route, value)) == 0:
            return UnknownIdError(f"No item has the path {name!r}.")
        return UnknownIdError(
            f"The model gives no weight of its own to the path {name!r}. "
            "Take a name from a profile, or filter with require or exclude."
        )

    def _relation(self, name: str) -> int:
        terms = list(self._property_names)
        bare = name.strip().removeprefix(BACKWARDS)
        term = find_term("property", bare, terms, self.graph.vocabulary)
        is_backwards = bare != name.strip() and term not in self.graph.vocabulary.symmetric
        return 2 * terms.index(term) + is_backwards

    def _route_name(self, route: PathRoute) -> str:
        names = list(self._property_names.values())
        hops = []
        for relation in route:
            index, is_backwards = divmod(relation, 2)
            hops.append(BACKWARDS + names[index] if is_backwards else names[index])
        return _THEN.join(hops)

    def _last_hops(self, route: PathRoute, value: str | None) -> pl.DataFrame:
        """The hops by a route's second relation to this value, or to any."""
        if route.second not in self._hops_by_relation:
            graph = self.graph
            middles = self._first_hops["far"].to_numpy()
            hops = hops_from(graph, middles, np.array([route.second], np.int32))
            ends = hops["far"].to_numpy()
            labels = graph.labels.gather(ends).str.to_lowercase()
            hops = hops.with_columns(id=graph.nodes.take(ends), label=labels)
            self._hops_by_relation[route.second] = hops
        hops = self._hops_by_relation[route.second]
        if value is None:
            return hops
        by_id = hops.filter(pl.col("id") == value)
        return by_id if len(by_id) else hops.filter(pl.col("label") == value.lower())

    @cached_property
    def _first_hops(self) -> pl.DataFrame:
        return item_hops(self.graph, self.features.facts.item_nodes)

    @cached_property
    def _first_relations(self) -> set[int]:
        return set(self._first_hops["relation"].unique())

    @cached_property
    def _property_names(self) -> dict[str, str]:
        return shortest_names(self.graph.properties.text.to_list(), self.graph.vocabulary)
