"""The method and the limits of one run."""

from typing import NamedTuple

from kgmotif.errors import LimitError, require_at_least, unknown_name

METHODS = ("chunking", "closed", "all")
MAX_PATTERNS = 1_000_000
MAX_EMBEDDINGS = 10_000_000
_VALUES_A_PATTERN = 150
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

    def check_size(self, n_patterns: int, n_values: int, subject: str = "There are") -> None:
        """`n_values` counts the patterns' nodes, edges and units, which fill the memory."""
        allowed = _VALUES_A_PATTERN * max(self.max_patterns, MAX_PATTERNS)
        if n_patterns > self.max_patterns:
            problem = f"{subject} more than {self.max_patterns:,} patterns"
        elif n_values > allowed:
            problem = (
                f"The patterns and their lists of units take more than {allowed // 250_000:,} MB"
            )
        else:
            return
        fewer = {"all": "use the method closed, ", "closed": "use chunking, "}.get(self.method, "")
        raise TooManyError(
            f"{problem}. Raise the minimum count, {fewer}set a low max_edges, or raise "
            f"max_patterns (now {self.max_patterns:,})."
        )
