"""The method and the limits of one run."""

from typing import NamedTuple

from kgmotif.errors import LimitError, require_at_least, unknown_name

METHODS = ("chunking",)
MAX_PATTERNS = 1_000_000
MAX_EMBEDDINGS = 10_000_000
UNBOUNDED = 2**31 - 1


class TooManyError(LimitError):
    """A limit that a higher threshold would keep."""


class Settings(NamedTuple):
    method: str
    max_edges: int
    max_patterns: int
    max_embeddings: int
    max_match_steps: int

    @staticmethod
    def of(
        method: str, max_edges: int | None, max_patterns: int, max_embeddings: int, max_steps: int
    ) -> "Settings":
        if method not in METHODS:
            raise unknown_name("mining method", method, METHODS)
        limits = {
            "max_edges": UNBOUNDED if max_edges is None else max_edges,
            "max_patterns": max_patterns,
            "max_embeddings": max_embeddings,
            "max_match_steps": max_steps,
        }
        require_at_least(1, **limits)
        return Settings(method, *(int(min(limit, UNBOUNDED)) for limit in limits.values()))

    def too_many_patterns(self, subject: str = "There are") -> TooManyError:
        fewer = {"all": "use the method closed, ", "closed": "use chunking, "}.get(self.method, "")
        return TooManyError(
            f"{subject} more than {self.max_patterns:,} patterns. Raise the minimum count, "
            f"{fewer}lower max_edges, or raise max_patterns."
        )
