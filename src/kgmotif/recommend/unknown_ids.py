"""What a call does about users and items that the model does not know."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from kgmotif.advice import Advice, advice
from kgmotif.errors import UnknownIdError, listed
from kgmotif.schemas import Unknown
from kgmotif.text import count_of

_MOST_NAMED = 10

log = logging.getLogger(__name__)


@dataclass
class UnknownIds:
    """The policy of one call, and the unknown ids that it has met.

    A caller that must report them, as the server does, gives one of these as `unknown`.
    """

    policy: Unknown = "error"
    users: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)

    @staticmethod
    def of(option: "Unknown | UnknownIds | None") -> "UnknownIds":
        """From the option `unknown`."""
        return option if isinstance(option, UnknownIds) else UnknownIds(option or "error")

    def add_items(self, ids: list[str], place: str) -> None:
        """Report that these items were left out of a place, such as "the cart"."""
        self.items = list(dict.fromkeys(self.items + ids))
        log.warning(f"Skipped {count_of(len(ids), 'unknown item')} in {place}: {_named(ids)}.")

    def add_users(self, ids: list[str]) -> None:
        """Report that these users were left out, or were answered as visitors."""
        self.users += ids
        users = count_of(len(ids), "unknown user")
        if self.policy == "visitor":
            log.warning(f"Answered as for a visitor with no history for {users}: {_named(ids)}.")
        else:
            log.warning(f"Skipped {users}: {_named(ids)}.")


@contextmanager
def naming_the_option(remedies: dict[Unknown, str]) -> Iterator[None]:
    """End the error for an unknown id with what other policies do, such as "leave it out"."""

    def sentence(option: str) -> str:
        ways = [f"{option.format(policy)} to {effect}" for policy, effect in remedies.items()]
        return f"Use {', or '.join(ways)}."

    try:
        yield
    except UnknownIdError as error:
        remedy = Advice(sentence('unknown="{}"'), sentence("--unknown {}"))
        message = advice("{error} {remedy}", error=error, remedy=remedy)
        raise UnknownIdError(message, kind=error.kind) from None


def _named(ids: list[str]) -> str:
    names = [repr(id_) for id_ in ids[:_MOST_NAMED]]
    if len(ids) > _MOST_NAMED:
        names.append(f"{len(ids) - _MOST_NAMED:,} more")
    return listed(names)
