"""What is known of users besides their events."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from kgmotif.arrays import Ragged
from kgmotif.data.ids import Ids
from kgmotif.data.interactions import Interactions

LEAST_GROUP = 10
"""What is said of fewer people than this may tell of one of them."""


@dataclass(frozen=True, eq=False)
class UserFacts:
    """Numbered facts about users. They are no part of the graph, which speaks of items.

    Attributes:
        by_user: A row of ascending fact numbers for each of `users`.
        texts: A short phrase for each fact, such as "age 18-24".
    """

    users: Ids
    by_user: Ragged
    texts: list[str]

    @classmethod
    def of(cls, users: Ids, stated: pl.DataFrame) -> "UserFacts":
        """The facts in a table of `user` and `text`.

        If there are users enough for a group, facts that fewer than a group have are dropped.
        """
        if len(users) >= LEAST_GROUP:
            stated = stated.unique().filter(pl.len().over("text") >= LEAST_GROUP)
        texts = Ids.sorted(stated["text"])
        pairs = pl.DataFrame(
            {"user": users.find(stated["user"]), "fact": texts.find(stated["text"])}
        )
        owners, facts = (column.to_numpy() for column in pairs.unique().sort("fact"))
        return cls(users, Ragged.group(owners, facts, len(users)), texts.text.to_list())

    def with_users(self, users: Ids) -> "UserFacts":
        """The same facts, indexed into users that include these."""
        owners = users.find(self.users.text)[self.by_user.row_indices]
        by_user = Ragged.group(owners, self.by_user.values, len(users))
        return replace(self, users=users, by_user=by_user)

    def groups(self, events: Interactions) -> Ragged:
        """For each fact, the users with events who have it."""
        is_active = events.histories.lengths > 0
        return self.by_user.keep(is_active[self.by_user.row_indices]).transpose(len(self.texts))

    def to_state(self) -> dict[str, Any]:
        """The arrays and JSON values that a model file stores."""
        return {"by_user": self.by_user._asdict(), "texts": self.texts}

    @classmethod
    def from_state(cls, users: Ids, state: dict[str, Any]) -> "UserFacts":
        """The reverse of `to_state`."""
        return cls(users, Ragged(**state["by_user"]), state["texts"])
