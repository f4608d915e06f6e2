"""Properties that take a pass over the catalogue, and so are worked out only once.

An object hands them on to its like for a catalogue that has gained items, and the file of a large
model stores them. Whatever is not handed on is worked out when it is first needed.
"""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar, get_type_hints

import polars as pl

from kgmotif.appending import appended

Owner = TypeVar("Owner", bound="Deriver")
Value = TypeVar("Value")

Derived = dict[str, tuple[int, Any]]
"""The values of such properties by name, each after the number of items that it covers."""


class Deriver:
    """An object with properties that are `derived_once` or `derived_by_item`."""

    @property
    def n_items(self) -> int:
        """The number of items in its catalogue."""
        raise NotImplementedError

    @cached_property
    def derived(self) -> Derived:
        """What it has worked out or inherited."""
        return {}

    def inherit(self, derived: Derived) -> None:
        """Take over what was derived for the first items, which must not have changed since."""
        self.derived.update(derived)

    def derived_state(self) -> dict[str, Any]:
        """All those properties, as a model file stores them. Text is quicker to derive again."""
        kinds = _kinds_of(type(self))
        return {name: getattr(self, name) for name, kind in kinds.items() if kind is not pl.Series}

    def inherit_state(self, state: dict[str, Any]) -> None:
        """Take over a `derived_state` of the same items."""
        for name, kind in _kinds_of(type(self)).items():
            if name in state:
                self.derived[name] = (self.n_items, restored(kind, state[name]))


class _DerivedProperty(cached_property[Value]):
    """Its class tells it from other cached properties."""


def derived_once(derive: Callable[[Owner], Value]) -> cached_property[Value]:
    """Decorate a method as a cached property that further items have no bearing on."""

    @wraps(derive)
    def get(owner: Owner) -> Any:
        if derive.__name__ not in owner.derived:
            owner.derived[derive.__name__] = (owner.n_items, derive(owner))
        return owner.derived[derive.__name__][1]

    return _DerivedProperty(get)


def derived_by_item(derive: Callable[[Owner, int], Value]) -> cached_property[Value]:
    """Decorate a method that gives the rows of the items from some start on, as a cached property.

    The property has the rows of all items. The start is 0, or an item that came after the fit.
    """

    @wraps(derive)
    def get(owner: Owner) -> Any:
        n_covered, rows = owner.derived.get(derive.__name__, (0, None))
        if n_covered == 0:
            rows = derive(owner, 0)
        elif n_covered < owner.n_items:
            rows = appended(rows, derive(owner, n_covered))
        owner.derived[derive.__name__] = (owner.n_items, rows)
        return rows

    return _DerivedProperty(get)


def restored(kind: Any, stored: Any) -> Any:
    """A value of this type from a model file, in which named tuples have become lists."""
    if not hasattr(kind, "_fields"):
        return stored
    return kind(*map(restored, get_type_hints(kind).values(), stored))


def _kinds_of(owner: type) -> dict[str, Any]:
    """The type of each derived property of a class."""
    members = {name: getattr(owner, name) for name in dir(owner)}
    return {
        name: get_type_hints(member.func)["return"]
        for name, member in members.items()
        if isinstance(member, _DerivedProperty)
    }
