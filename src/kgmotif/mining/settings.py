"""The method and the limits of one run."""

from typing import NamedTuple

from kgmotif.errors import InputError, LimitError, require_at_least, unknown_name

METHODS = ("chunking", "closed", "all")
MAX_PATTERNS = 1_000_000
MAX_EMBEDDINGS = 10_000_000
_VALUES_A_PATTERN = 150
UNBOUNDED = 2**31 - 1


class TooManyError(LimitError):
    """A limit that a higher threshold would keep."""


def check_threshold(
    min_count: int | None, min_support: float | None, top: int | None, max_patterns: int
) -> None:
    """Needs no graph, so a command can refuse before it reads one."""
    if min_count is not None and min_support is not None:
        raise InputError("Give either min_count or min_support, not both.")
    if min_count is None and min_support is None and top is None:
        raise InputError(
            "Give either min_count (a number of units) or min_support (a share of them), "
            "or just top (a number of patterns)."
        )
    if min_count is not None and not 1 <= min_count < 2**63:
        raise InputError(f"min_count is a number of units, at least 1, not {min_count}.")
    if min_support is not None and not 0 < min_support <= 1:
        raise InputError(f"min_support is a share above 0 and at most 1, not {min_support}.")
    if top is not None and not 1 <= top <= max_patterns:
        raise InputError(f"top must be from 1 to max_patterns ({max_patterns:,}), not {top:,}.")


class MiningSettings(NamedTuple):
    """`max_values` limits the numbers that the patterns are made of, and so the memory.

    With the method "all", each node may have one edge of `free_property` beyond `max_edges`.
    """

    method: str
    max_edges: int
    max_patterns: int
    max_embeddings: int
    max_match_steps: int
    max_values: int
    free_property: int | None = None

    @staticmethod
    def of(
        method: str, max_edges: int | None, max_patterns: int, max_embeddings: int, max_steps: int
    ) -> "MiningSettings":
        """Checked, and cut down to what kernels can count to."""
        if method not in METHODS:
            raise unknown_name("mining method", method, METHODS)
        limits = {
            "max_edges": UNBOUNDED if max_edges is None else max_edges,
            "max_patterns": max_patterns,
            "max_embeddings": max_embeddings,
            "max_match_steps": max_steps,
        }
        require_at_least(1, **limits)
        size, patterns, embeddings, steps = (int(min(n, UNBOUNDED)) for n in limits.values())
        values = _VALUES_A_PATTERN * max(patterns, MAX_PATTERNS)
        return MiningSettings(method, size, patterns, embeddings, steps, values)

    def check_size(self, n_patterns: int, n_values: int, subject: str = "There are") -> None:
        """`subject` starts the sentence about too many patterns."""
        if n_patterns > self.max_patterns:
            problem = f"{subject} more than {self.max_patterns:,} patterns"
        elif n_values > self.max_values:
            problem = f"The patterns take more than {self.max_values // 250_000:,} MB"
        else:
            return
        fewer = {"all": "use the method closed, ", "closed": "use chunking, "}.get(self.method, "")
        raise TooManyError(
            f"{problem}. Raise the minimum count, {fewer}set a low max_edges, or raise "
            f"max_patterns (now {self.max_patterns:,})."
        )
