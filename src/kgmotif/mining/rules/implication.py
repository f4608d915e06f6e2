"""A rule in the integers of `Links`, and the columns of a table of rules."""

from typing import Any, NamedTuple

import polars as pl

from kgmotif.mining.rules.links import NONE

MAX_LENGTH = 3
PATH_COLUMNS = ("first", "second", "last")
"""The steps of a path. A shorter one begins with `NONE`."""
RULE_SCHEMA = dict.fromkeys(("head", "value", *PATH_COLUMNS, "condition"), pl.Int32)
"""The columns that say which rule a row is about. See `Implication`."""
CASE_SCHEMA = dict.fromkeys(("unit", "before", "middle", "reached", "end"), pl.Int32)
"""The columns of a case of a rule. Its path leads from `unit`, by way of `before` if it has three
steps and `middle` if it has two or three, to `reached`. Its head leads from `unit` to `end`."""
SMOOTHING = 5
"""The failures that are added to a rule's count for its score, so that 3 of 3 is not certain."""


class Implication(NamedTuple):
    """A rule: a node with the path has the step `head` too.

    The nodes of a path all differ. The node that the rule is about is not its `value`.

    Attributes:
        head: The step that is concluded.
        value: The node that it leads to. `NONE` in a path rule, where that is the path's end.
        path: The steps from the node. A value rule has just one.
        condition: In a value rule, the node at which the path must end, or `NONE` for any.
    """

    head: int
    value: int
    path: tuple[int, ...]
    condition: int = NONE

    @staticmethod
    def of(row: dict[str, Any]) -> "Implication":
        """The rule of a row that has the columns of `RULE_SCHEMA`."""
        path = tuple(row[name] for name in PATH_COLUMNS if row[name] != NONE)
        return Implication(row["head"], row["value"], path, row["condition"])

    @property
    def is_path_rule(self) -> bool:
        """Whether the conclusion joins the two ends of the path."""
        return self.value == NONE

    @property
    def padded_path(self) -> tuple[int, ...]:
        """The path as `PATH_COLUMNS` hold it."""
        return (NONE,) * (MAX_LENGTH - len(self.path)) + self.path
