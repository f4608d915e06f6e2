"""Finds the node that a later fact's value stands for, in the way that the graph was read.

The graph does not keep its description, so each property's ways are told from its nodes: their
class, the namespace of their ids, and their ranges.
"""

import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Int32
from kgmotif.data.dataset import Dataset
from kgmotif.data.levels import last_levels, path_levels, tidy_path
from kgmotif.data.names import BACKWARDS, find_term
from kgmotif.data.text_lookup import PlacesByText, folded_each
from kgmotif.data.texts import DESCRIPTION
from kgmotif.errors import InputError, UnknownIdError, quoted
from kgmotif.io.quantities import Quantity, number_of, period_of, without_time
from kgmotif.io.tables.headers import is_description
from kgmotif.io.triples.bins import number_text
from kgmotif.io.triples.dates import date_text
from kgmotif.text import singular, snake_case

Value = str | bool | int | float | date

_DATE = re.compile(r"\d{4}(-\d\d){0,2}(?=$|[T ]\d)")
_MOST_DAYS = 1e7


class PostedNode(NamedTuple):
    """A node, which may be new. `low` to `literal` make its row of `Graph.values`, if it has one.

    `least` and `most` are the true value that was posted, where the property has such.
    """

    term: str
    label: str | None = None
    class_name: str | None = None
    low: float | None = None
    high: float | None = None
    scale: str | None = None
    literal: str | None = None
    least: float | None = None
    most: float | None = None


@dataclass(frozen=True, eq=False)
class ItemProperty:
    """A property as items have it: followed forwards, or backwards."""

    data: Dataset
    predicate: str
    is_backwards: bool

    @property
    def is_new(self) -> bool:
        return len(self._reached) == 0

    @cached_property
    def above_values(self) -> list["ItemProperty"]:
        """The superproperties, if this one holds values: each has nodes of its own for them."""
        broader = self.data.graph.vocabulary.broader.get(self.predicate, [])
        if self.is_backwards or not broader or not len(self._values):
            return []
        return [ItemProperty(self.data, name, False) for name, turns in broader if not turns]

    def targets(self, value: Value) -> list[PostedNode]:
        """The nodes that a value stands for: none, one, or each level of a path."""
        if self.predicate not in self.data.graph.vocabulary.levels:
            return list(filter(None, [self._target(value)]))
        lowest = self._target(tidy_path(_spelt(value)))
        assert lowest is not None
        levels = path_levels(pl.Series([lowest.term.removeprefix(self._namespace)]))[0]
        return [
            PostedNode(self._namespace + level, name, self._class_name)
            for level, name in zip(levels, last_levels(levels), strict=True)
        ]

    def _target(self, value: Value) -> PostedNode | None:
        """The node that a value stands for.

        None if the value states nothing, as a no does where only a yes is a fact.
        """
        text = json.dumps(value) if isinstance(value, bool) else _spelt(value)
        measure = self._measure(text)
        node = self._node(text)
        if node and measure:
            return node._replace(least=measure.low, most=measure.high)
        return node

    def _measure(self, text: str) -> Quantity | None:
        if self._measured is None:
            return None
        scale, unit = self._measured
        if scale == "date":
            # The name of a range, such as "1990s", is as true a value as a year is.
            return period_of(without_time(text))
        number = number_of(text, ".")
        return number if number and number.unit in ("", unit) else None

    @cached_property
    def _measured(self) -> tuple[str, str] | None:
        """The scale and the unit of the property's true values, if the graph has any."""
        measures = self.data.graph.measures
        if measures is None or self.is_backwards:
            return None
        kinds = measures.filter(property=self.predicate).select("scale", "unit")
        return kinds.row(0) if len(kinds) else None

    def _node(self, text: str) -> PostedNode | None:
        if len(self._ranges) and not self._named(text):
            return self._in_range(text)
        if text == "false" and self._terms[:2].to_list() == [f"{self._namespace}true"]:
            return None
        if self._periods and _DATE.match(text):
            text = text[:4] if self._periods == "years" else f"{text[:3]}0s"
        terms = self._named(text) or self._named(text.casefold())
        if len(terms) > 1:
            raise InputError(f"{text!r} could be {quoted(terms[:6], 'or')}. Give one of these ids.")
        return PostedNode(terms[0]) if terms else self._other(text)

    def _other(self, text: str) -> PostedNode:
        if len(self._values):
            literal = json.dumps(text, ensure_ascii=False)
            return PostedNode(f"{self.predicate} {literal}", text, literal=literal)
        if self._namespace:
            key = text.removeprefix(self._namespace)
            return PostedNode(self._namespace + key, key, self._class_name)
        # The year 1995 is not film 1995, nor a film that is yet to come.
        is_known = self.data.graph.nodes.find_each([text])[0] >= 0
        is_item = self.data.items.find_each([text])[0] >= 0
        if _number(text) is not None and not self._links_items and (is_item or not is_known):
            return PostedNode(f"{self.predicate}:{text}", text, self._class_name)
        return PostedNode(text, None, None if self._links_items else self._class_name)

    def _in_range(self, text: str) -> PostedNode:
        point = _day(text) if self._scale == "date" else _number(text)
        if point is None:
            kind = "a date like 2020-04-03" if self._scale == "date" else "a number"
            raise InputError(f"{text!r} is not {kind}, nor one of the property's ranges.")
        for term, low, high in self._ranges.iter_rows():
            if low <= point < high or low == point:
                label = term.removeprefix(self._namespace or f"{self.predicate} ")
                break
        else:
            # So few values were seen that each stayed itself.
            label, low, high = _period(point) if self._scale == "date" else (text, point, point)
            term = (self._namespace or f"{self.predicate} ") + label
        if len(self._values):
            return PostedNode(term, label, None, low, high, self._scale)
        return PostedNode(term, label, self._class_name)

    @cached_property
    def _reached(self) -> Int32:
        graph = self.data.graph
        ends = graph.subjects if self.is_backwards else graph.objects
        is_reached = np.zeros(len(graph.nodes), np.bool_)
        is_reached[ends[graph.predicates == graph.properties.find_each([self.predicate])[0]]] = True
        return np.flatnonzero(is_reached).astype(np.int32)

    @cached_property
    def _terms(self) -> pl.Series:
        return self.data.graph.nodes.take(self._reached)

    @cached_property
    def _links_items(self) -> bool:
        return bool(np.isin(self._reached, self.data.item_nodes).sum() * 2 > len(self._reached))

    @cached_property
    def _class(self) -> int | None:
        graph = self.data.graph
        counts = np.bincount(graph.declared_types[np.isin(graph.typed_nodes, self._reached)])
        return int(counts.argmax()) if counts.max(initial=0) * 2 > len(self._reached) else None

    @property
    def _class_name(self) -> str | None:
        return None if self._class is None else self.data.graph.classes[self._class]

    @cached_property
    def _namespace(self) -> str:
        starts = (f"{name}:" for name in (self._class_name, self.predicate) if name)
        shared = (s for s in starts if self._terms.str.starts_with(s).sum() * 2 > len(self._terms))
        return next(shared, "")

    @cached_property
    def _periods(self) -> str | None:
        labels = self.data.graph.labels.gather(self._reached)
        spellings = {"years": r"^[12]\d{3}$", "decades": r"^[12]\d\d0s$"}
        found = (name for name, form in spellings.items() if labels.str.contains(form).all())
        return None if self.is_new or self._links_items else next(found, None)

    @cached_property
    def _values(self) -> pl.DataFrame:
        return self.data.graph.values.filter(property=self.predicate)

    @cached_property
    def _ranges(self) -> pl.DataFrame:
        tables = self.data.graph.bins.filter(property=self.predicate), self._values
        ranges = pl.concat(table.select("term", "low", "high") for table in tables)
        return ranges.drop_nulls().unique().sort("low", "term")

    @cached_property
    def _scale(self) -> str:
        """The bounds of dates are days, and only the names of their ranges say so."""
        term, low, _ = self._ranges.row(-1)
        is_day = abs(low) < _MOST_DAYS and low.is_integer()
        is_date = is_day and re.search(rf"[: ]{date_text(low)}(\D|$)", term)
        return "date" if is_date else "number"

    def _named(self, name: str) -> list[str]:
        """The nodes that an id or a label may stand for."""
        places, nodes, ranks = self._names
        found = places.find([name]).values
        if len(found) == 0:
            return []
        best = found[ranks[found] == ranks[found].max()]
        return list(self.data.graph.nodes.each(np.unique(nodes[best])))

    @cached_property
    def _names(self) -> tuple[PlacesByText, Int32, Int32]:
        """All names, each with its node and its rank. Those of the highest rank count.

        Ids win over labels, and the property's own nodes over the others of their class.
        """
        graph = self.data.graph
        peers = graph.typed_nodes[graph.declared_types == self._class]
        tables = []
        for rank, nodes in enumerate((peers, self._reached)):
            terms = graph.nodes.take(nodes)
            labels = graph.labels.gather(nodes)
            folded = folded_each(labels, str.casefold)
            is_bare_id = (labels == terms) & self._links_items
            named = pl.DataFrame({"node": nodes, "name": labels, "rank": np.full_like(nodes, rank)})
            tables += [named, named.with_columns(name=folded).filter(folded != labels, ~is_bare_id)]
        nodes = np.append(peers, self._reached)
        terms = graph.nodes.take(nodes)
        # Of two ids with one name, the later wins.
        ranks = np.arange(2, len(nodes) + 2, dtype=np.int32)
        ids = pl.DataFrame({"node": nodes, "name": terms, "rank": ranks})
        tables.append(ids)
        for names in (terms.str.strip_prefix(self._namespace), graph.source_terms(terms)):
            tables.append(ids.with_columns(name=names).filter(names != terms))
        table = pl.concat(tables, rechunk=True)
        return PlacesByText(table["name"]), table["node"].to_numpy(), table["rank"].to_numpy()


@dataclass(frozen=True, eq=False)
class ItemProperties:
    """The properties that posted items may state, found by their names.

    What it learns of a property is kept, so that a later fact costs no pass over the graph.
    """

    data: Dataset
    _known: dict[tuple[str, bool], ItemProperty] = field(default_factory=dict)

    def named(self, name: str) -> ItemProperty:
        """The property with this name in a filter or as a table's header, or else a new one.

        A `^` before the name turns it around.
        """
        is_backwards = name.startswith(BACKWARDS)
        name = name.removeprefix(BACKWARDS)
        terms = list(self._merged)
        vocabulary = self.data.graph.vocabulary
        for spelling in dict.fromkeys([name, snake_case(name), singular(snake_case(name))]):
            with suppress(UnknownIdError):
                predicate, is_turned = self._merged[
                    find_term("property", spelling, terms, vocabulary)
                ]
                key = predicate, is_backwards != is_turned
                return self._known.setdefault(key, ItemProperty(self.data, *key))
        return ItemProperty(self.data, name, is_backwards)

    def text_named(self, name: str) -> str | None:
        """The property of `Graph.texts` that a name means, if it names a description."""
        graph = self.data.graph
        own = graph.text_properties
        for spelling in (name, snake_case(name)):
            with suppress(UnknownIdError):
                return find_term("property", spelling, own, graph.vocabulary)
        if not is_description(snake_case(name)):
            return None
        return own[0] if name == DESCRIPTION and len(own) == 1 else snake_case(name)

    def is_like_an_item(self, term: str) -> bool:
        """Whether it is a node that has some property that items have."""
        node = self.data.graph.nodes.find_each([term])[0]
        return bool(node >= 0 and self._has_item_property[node])

    @cached_property
    def _merged(self) -> dict[str, tuple[str, bool]]:
        """Each property of the source, and the one that its facts are read under."""
        graph = self.data.graph
        names = [*graph.properties.text, *graph.vocabulary.constants]
        return {name: (name, False) for name in names} | {
            other: (name, is_turned)
            for name, others in graph.vocabulary.merged.items()
            for other, is_turned in others
        }

    @cached_property
    def _has_item_property(self) -> Bool:
        graph = self.data.graph
        of_items = graph.predicates[np.isin(graph.subjects, self.data.item_nodes)]
        alike = graph.subjects[np.isin(graph.predicates, of_items)]
        return np.bincount(alike, minlength=len(graph.nodes)) > 0


def _spelt(value: Value) -> str:
    return number_text(value) if isinstance(value, float) else str(value)


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return number if math.isfinite(number := float(text)) else None
    return None


def _day(text: str) -> float | None:
    with suppress(ValueError):
        if start := _DATE.match(text):
            return float(np.datetime64(start[0], "D").astype(np.int64))
    return None


def _period(day: float) -> tuple[str, float, float]:
    """The year around a day."""
    year = np.datetime64(date_text(day, "Y"))
    low, high = np.array([year, year + 1]).astype("datetime64[D]").astype(np.float64).tolist()
    return str(year), low, high
