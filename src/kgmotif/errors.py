"""Errors that a user can cause. Each message names the cause and, where there is one, the fix."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_CHOICES = 20


class KgmotifError(Exception):
    """Base of every error that kgmotif raises on purpose."""


class InputError(KgmotifError, ValueError):
    """A file, table or option cannot be used as given."""


class UnknownIdError(KgmotifError, LookupError):
    """A user, item, class or property does not exist.

    Args:
        message: The cause and, where there is one, the fix.
        kind: "user" or "item" if a request named such an id. The server counts those.
    """

    def __init__(self, message: str, kind: str | None = None) -> None:
        super().__init__(message)
        self.kind = kind


class LimitError(KgmotifError):
    """A job would pass a stated limit."""


class ModelFileError(KgmotifError):
    """A file is not a whole kgmotif model."""


class ClusterError(KgmotifError):
    """A scheduler or its workers cannot do their part."""


def near_matches(name: str, known: Iterable[str], limit: int = 3) -> list[str]:
    """The known names most like `name`, ignoring letter case."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    return [by_folded[match] for match in get_close_matches(name.casefold(), by_folded, limit, 0.5)]


def unknown_name(kind: str, name: str, known: Iterable[str]) -> UnknownIdError:
    """The error for a name that is not one of a few, such as a class or a model."""
    known = list(known)
    near = near_matches(name, known)
    if near:
        return UnknownIdError(f"Unknown {kind} {name!r}. Did you mean {quoted(near, 'or')}?")
    more = ", ..." if len(known) > _MOST_CHOICES else ""
    choices = f" Choose from {quoted(known[:_MOST_CHOICES])}{more}." if known else ""
    return UnknownIdError(f"Unknown {kind} {name!r}.{choices}")


def quoted(names: Iterable[str], last: str = "and") -> str:
    """Names in quotes, as a list in a sentence."""
    return listed([repr(name) for name in names], last)


def listed(words: Iterable[str], last: str = "and") -> str:
    """Words as a list in a sentence.

    >>> listed(["a", "b", "c"])
    'a, b and c'
    """
    words = list(words)
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def require_at_least(minimum: float, **settings: float) -> None:
    """Raise an error that names the first setting below the minimum."""
    for name, value in settings.items():
        if not value >= minimum:
            raise InputError(f"{name} must be {minimum} or more, not {value}.")
