"""Divides a filter's text at "or", "|" and "&", except where they belong to a name.

`&` binds more tightly than "or". Several values after one `=` are a single condition, so
`genre=Crime|War & price<5` has two conditions.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kgmotif.errors import InputError, LimitError

_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "<>": "!=", "==": "="}
_HEAD = re.compile(r"\s*(\^?<[^<>\s]+>|[^<>=≤≥≠]{1,300}?)\s*(<=|>=|!=|<>|==|[<>=≤≥≠])\s*")
_JOINT = re.compile(r"(?P<bar>\|\|?)|(?P<or>\s(?i:or)\s)|(?P<and> & )|(?P<weak>\s(?i:and)\s|&&?)")
_MOST_PARTS_OF_A_NAME = 30
_MOST_PARTS = 1000

Condition = list[str]
"""Tests, such as "genre=Crime" or "price<5", of which an item must pass one."""


class Test(NamedTuple):
    """The three parts of a test such as "price <= 5"."""

    name: str
    operator: str
    value: str

    @classmethod
    def of(cls, text: str) -> "Test | None":
        """The parts of a text, or None if it is a bare value."""
        head = _HEAD.match(text)
        return head and cls(head[1], _SPELLINGS.get(head[2], head[2]), text[head.end() :].strip())


class _Part(NamedTuple):
    """The text between two joints, and the kind of the joint before it."""

    joint: str
    start: int
    end: int


@dataclass(frozen=True)
class FilterText:
    """A filter as it was typed.

    Attributes:
        text: The filter.
        is_property: Whether a name is that of a property.
        is_known: Whether a text is one test that means something as it stands.
    """

    text: str
    is_property: Callable[[str], bool]
    is_known: Callable[[str], bool]

    def alternatives(self) -> list[list[Condition]]:
        """The lists of conditions. An item passes if it meets all those of any one list."""
        found: list[list[Condition]] = []
        head = ""
        first = 0
        while first < len(self._parts):
            joint = self._parts[first].joint
            is_value = joint in ("bar", "or") and self._is_another_value(first, head)
            stop = self._end_of_test(first, head if is_value else "")
            written = self._span(first, stop)
            if not written and len(self._parts) > 1:
                raise InputError(f"The filter {self.text!r} has an 'or' or '&' that joins nothing.")
            if is_value:
                found[-1][-1].append(self._with_head(head, written))
            elif joint in ("and", "weak"):
                found[-1].append([written])
            else:
                found.append([[written]])
            if not is_value:
                head = self._head_of(written)
            first = stop
        return found

    @cached_property
    def _parts(self) -> list[_Part]:
        parts = []
        kind = ""
        start = 0
        name_end = self._end_of_name(0)
        for joint in _JOINT.finditer(self.text):
            # "AT&T" and "salt and pepper" are far commoner than such joints before a bare value.
            is_text = joint.lastgroup == "weak" and not self._starts_test(joint.end())
            if is_text or joint.start() < name_end:
                continue
            parts.append(_Part(kind, start, joint.start()))
            if len(parts) == _MOST_PARTS:
                raise LimitError(
                    f"A filter may join at most {_MOST_PARTS:,} parts. "
                    "For a long list of items, give candidates."
                )
            kind = joint.lastgroup or ""
            start = joint.end()
            name_end = self._end_of_name(start)
        return [*parts, _Part(kind, start, len(self.text))]

    def _end_of_name(self, start: int) -> int:
        """Where a property's name ends, which may itself be "make or model"."""
        head = _HEAD.match(self.text, start)
        return head.end(1) if head and self.is_property(head[1]) else start

    def _starts_test(self, start: int) -> bool:
        """Whether a property and an operator stand here. A mistyped one must not be a value."""
        head = _HEAD.match(self.text, start)
        if head is None:
            return False
        has_number = re.match(r"\W?\d", self.text[head.end() : head.end() + 2])
        looks_like_one = not _JOINT.search(head[1]) and bool("=" in head[2] or has_number)
        return looks_like_one or self.is_property(head[1])

    def _head_of(self, written: str) -> str:
        """What further values of a test would follow, such as "genre=". Empty if it takes none."""
        test = Test.of(written)
        if test is None or test.operator not in ("=", "!=") or not self.is_property(test.name):
            return ""
        return test.name + test.operator

    def _is_another_value(self, first: int, head: str) -> bool:
        if not head:
            return False
        if not self._starts_test(self._parts[first].start):
            return True
        return self._longest_known(first, head) is not None

    def _with_head(self, head: str, value: str) -> str:
        if head.endswith("!="):
            raise InputError(
                f"In {self.text!r}, '!=' takes one value. To leave out several, join them with "
                f"'&', as in '... & {head}{value}'."
            )
        return head + value

    def _end_of_test(self, first: int, head: str) -> int:
        """The part after a test's last. A test takes as many parts as make a known one."""
        if stop := self._longest_known(first, head):
            return stop
        # No item has it today. It runs on until something that can stand alone.
        head = head or self._head_of(self._span(first, first + 1))
        for later in range(first + 1, len(self._parts)):
            joint, start, _ = self._parts[later]
            if joint == "bar" or self._starts_test(start):
                return later
            if joint == "or" and self._longest_known(later, head):
                return later
        return len(self._parts)

    def _longest_known(self, first: int, head: str) -> int | None:
        stops = range(min(first + _MOST_PARTS_OF_A_NAME, len(self._parts)), first, -1)
        return next((stop for stop in stops if self.is_known(head + self._span(first, stop))), None)

    def _span(self, first: int, stop: int) -> str:
        return self.text[self._parts[first].start : self._parts[stop - 1].end].strip()
