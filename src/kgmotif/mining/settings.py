"""The method and the limits of one run."""

from typing import NamedTuple

from kgmotif.advice import Advice, advice
from kgmotif.errors import InputError, LimitError, require_at_least, unknown_name

METHODS = ("chunking", "closed", "all")
MAX_PATTERNS = 1_000_000
MAX_EMBEDDINGS = 10_000_000
_VALUES_A_PATTERN = 150
UNBOUNDED = 2**31 - 1
_METHOD_WITH_FEWER_PATTERNS = {
    "all": Advice("use the method closed, ", "use --method closed, "),
    "closed": Advice("use chunking, ", "use --method chunking, "),
}


class TooManyError(LimitError):
    """A limit that a higher threshold would keep."""


def check_threshold(
    min_count: int | None, min_support: float | None, top: int | None, max_patterns: int
) -> None:
    """Needs no graph, so a command can refuse before it reads one."""
    if min_count is not None and min_support is not None:
        raise InputError(advice("Give either {--min-count} or {--min-support}, not both."))
    if min_count is None and min_support is None and top is None:
        raise InputError(
            advice(
                "Give either {--min-count} (a number of units) or {--min-support} "
                "(a share of them), or just {--top} (a number of patterns)."
            )
        )
    if min_count is not None and not 1 <= min_count < 2**63:
        raise InputError(
            advice("{--min-count} is a number of units, at least 1, not {given}.", given=min_count)
        )
    if min_support is not None and not 0 < min_support <= 1:
        raise InputError(
            advice(
                "{--min-support} is a share above 0 and at most 1, not {given}.", given=min_support
            )
        )
    if top is not None and not 1 <= top <= max_patterns:
        raise InputError(
            advice(
                "{--top} must be from 1 to {--max-patterns} ({limit:,}), not {given:,}.",
                limit=max_patterns,
                given=top,
            )
        )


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
        raise TooManyError(
            advice(
                "{problem}. Raise the minimum count, {other_method}set a low {--max-edges}, "
                "or raise {--max-patterns} (now {limit:,}).",
                problem=problem,
                other_method=_METHOD_WITH_FEWER_PATTERNS.get(self.method, ""),
                limit=self.max_patterns,
            )
        )
