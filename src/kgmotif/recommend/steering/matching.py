"""The items that a whole filter matches: its facts, comparisons and ids, joined by "or" and "&"."""

import logging
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Int32
from kgmotif.data.dataset import Dataset
from kgmotif.data.names import BACKWARDS
from kgmotif.errors import InputError, UnknownIdError
from kgmotif.io.quantities import number_of, period_of
from kgmotif.recommend.steering.comparisons import ItemValues
from kgmotif.recommend.steering.grammar import Condition, FilterText, Test
from kgmotif.recommend.steering.names import AND, Clause
from kgmotif.recommend.steering.options import Named
from kgmotif.recommend.steering.selection import Selector
from kgmotif.recommend.steering.word_names import field_named
from kgmotif.text import count_of, snake_case

ITEM = "item"
_MOST_WARNINGS = 1000

log = logging.getLogger(__name__)


class Match(NamedTuple):
    """The items that meet a filter or a part of one, its text, and what deserves a warning."""

    items: Int32
    text: str
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Matcher:
    """Finds the items that a filter matches, in one catalogue."""

    selector: Selector
    data: Dataset
    _values: dict[str, ItemValues] = field(default_factory=dict, init=False)
    _logged: set[str] = field(default_factory=set, init=False)

    def match(self, named: Named, *, is_required: bool) -> Match:
        """The items that meet a filter. Each warning is also logged, the first time."""
        if isinstance(named, str):
            alternatives = FilterText(named, self._is_property, self._is_known).alternatives()
            found = _any([self._all(conditions, is_required) for conditions in alternatives])
        else:
            found = self._facts(self.selector.names.clauses(named), is_required)
        for warning in found.warnings:
            if warning not in self._logged and len(self._logged) < _MOST_WARNINGS:
                self._logged.add(warning)
                log.warning(warning)
        return found

    def _all(self, conditions: list[Condition], is_required: bool) -> Match:
        found = [_any([self._test(text, is_required) for text in each]) for each in conditions]
        texts = [
            f"({match.text})" if len(condition) > 1 and len(conditions) > 1 else match.text
            for match, condition in zip(found, conditions, strict=True)
        ]
        items = reduce(np.intersect1d, (match.items for match in found))
        return Match(items, AND.join(texts), _warnings_of(found))

    def _test(self, text: str, is_required: bool) -> Match:
        """One test. A fact's own name comes first, so that `age=<18` stays what it is."""
        test = Test.of(text)
        if test and test.name.startswith("(") and self._is_property(test.name.lstrip("( ")):
            raise InputError(
                "A filter takes no brackets. Write several values as 'genre=Comedy|Drama', or "
                "require each part on its own."
            )
        if test is None:
            return self._named(text, is_required)
        is_fact = self.selector.is_held(text)
        if not is_fact and self._is_of_ids(test):
            return self._ids(test)
        if is_fact and not (test.operator == "=" and self._has_measures(test)):
            return self._named(text, is_required)
        if test.operator in ("=", "!="):
            return self._equality(test, is_required)
        return self._compared(test)

    def _equality(self, test: Test, is_required: bool) -> Match:
        """A test with `=` or `!=`: of a number where the property has those, and else of a fact."""
        name = f"{test.name}={test.value}"
        if test.operator == "=" and not self._is_property(test.name):
            return self._named(name, is_required)
        if self._is_quantity(test.value) and (compared := self._as_quantity(test, name)):
            return compared
        if test.operator == "=":
            return self._named(name, is_required)
        equal = self._named(name, is_required=False)
        having = self.selector.having(self._measured_name(test.name))
        return Match(np.setdiff1d(having, equal.items), "".join(test), equal.warnings)

    def _as_quantity(self, test: Test, name: str) -> Match | None:
        """The test as a comparison, or None if its value is better taken for a fact's name."""
        is_fact = self.selector.is_held(name)
        has_measures = self._has_measures(test)
        if not is_fact and (has_measures or self._has_ranges(test)):
            return self._compared(test)
        # Among names, `version=1.10` is not `version=1.1`, and `size=500 g` needs no common unit.
        if has_measures or not is_fact:
            with suppress(InputError):
                if has_measures or len(self._compared(test._replace(operator="=")).items):
                    return self._compared(test)
        return None

    def _named(self, text: str, is_required: bool) -> Match:
        return self._facts(self.selector.names.clauses(text), is_required)

    def _facts(self, clauses: list[Clause], is_required: bool) -> Match:
        items, absent = self.selector.items(clauses, is_required)
        names = self.selector.names
        return Match(items, names.spelt(clauses), tuple(map(names.absence, absent)))

    def _compared(self, test: Test) -> Match:
        text = "".join(test)
        items, unsure = self._values_of(self._measured_name(test.name)).passing(test)
        if len(unsure) == 0:
            return Match(items, text)
        warning = (
            f"{text!r} cannot be told of {count_of(len(unsure), 'item')}, such as "
            f"{self.data.items[unsure[0]]!r}, whose values are not exact enough. They do not match."
        )
        return Match(items, text, (warning,))

    def _ids(self, test: Test) -> Match:
        if test.operator not in ("=", "!="):
            raise InputError(f"An item's id takes '=' or '!=', not {''.join(test)!r}.")
        found = self.data.items.find_twins([test.value])
        found = found[found >= 0]
        warnings = () if len(found) else (f"No item has the id {test.value!r}.",)
        if test.operator == "!=":
            found = np.delete(np.arange(len(self.data.items), dtype=np.int32), found)
        return Match(found, f"{ITEM}{test.operator}{test.value}", warnings)

    def _is_known(self, text: str) -> bool:
        test = Test.of(text)
        if self.selector.is_held(text):
            return True
        if test is None or not self._is_property(test.name):
            return False
        if self._is_of_ids(test):
            return bool(self.data.items.find_each([test.value])[0] >= 0)
        return self._is_quantity(test.value) or self.selector.is_held(f"{test.name}={test.value}")

    def _is_of_ids(self, test: Test) -> bool:
        """Whether it names an item's id, and not a value of a property that is called "item"."""
        if test.name.lower() != ITEM:
            return False
        is_id = self.data.items.find_each([test.value])[0] >= 0
        return bool(is_id) or not self.selector.names.has_property(test.name)

    def _is_property(self, name: str) -> bool:
        is_special = name.lower() == ITEM or snake_case(name) in self._headers
        return is_special or self.selector.names.has_property(name.removeprefix(BACKWARDS))

    @staticmethod
    def _is_quantity(value: str) -> bool:
        return bool(period_of(value) or number_of(value, "."))

    def _has_measures(self, test: Test) -> bool:
        return self._is_property(test.name) and self._measured_name(test.name) in self._measured

    def _has_ranges(self, test: Test) -> bool:
        return self._measured_name(test.name) in self.data.graph.bins["property"]

    def _measured_name(self, name: str) -> str:
        if snake_case(name) in self._headers and not self.selector.names.has_property(name):
            return snake_case(name)
        return self._predicate(name)

    def _predicate(self, name: str) -> str:
        graph = self.data.graph
        if not (len(graph.properties) or graph.vocabulary.constants or field_named(name)):
            raise UnknownIdError(
                f"Unknown property {name!r}: this model has no facts about its items."
            )
        return self.selector.names.predicate(name.removeprefix(BACKWARDS))

    def _values_of(self, name: str) -> ItemValues:
        if name not in self._values:
            self._values[name] = ItemValues.of(self.data, name, self.selector.labels(name))
        return self._values[name]

    @cached_property
    def _headers(self) -> set[str]:
        measures = self.data.graph.measures
        return set() if measures is None else set(measures["header"].drop_nulls().unique())

    @cached_property
    def _measured(self) -> set[str]:
        measures = self.data.graph.measures
        return set() if measures is None else {*measures["property"].unique(), *self._headers}


def _any(matches: list[Match]) -> Match:
    items = np.concatenate([match.items for match in matches])
    return Match(items, " or ".join(match.text for match in matches), _warnings_of(matches))


def _warnings_of(matches: list[Match]) -> tuple[str, ...]:
    return tuple(warning for match in matches for warning in match.warnings)
