"""The method and the limits of one run."""

from typing import TYPE_CHECKING, NamedTuple

from kgmotif.advice import Advice, advice
from kgmotif.errors import InputError, LimitError, require_at_least, unknown_name
from kgmotif.mining.budget import WorkBudget

if TYPE_CHECKING:
    from kgmotif.mining.bound import ContrastBound

METHODS = ("chunking", "closed", "all")
ORDERS = ("count", "lift", "size", "interest")
ALPHA = 0.05
MAX_PATTERNS = 1_000_000
MAX_EMBEDDINGS = 10_000_000
MAX_CHUNKING_STEPS = 1_000_000_000
_VALUES_A_PATTERN = 150
UNBOUNDED = 2**31 - 1
_METHOD_WITH_FEWER_PATTERNS = {
    "all": Advice("use the method closed, ", "use --method closed, "),
    "closed": Advice("use chunking, ", "use --method chunking, "),
}


class TooManyError(LimitError):
    """A search passed a limit, and would stay within it at a higher threshold."""


def check_threshold(
    min_count: int | None,
    min_support: float | None,
    top: int | None,
    max_patterns: int,
    *,
    is_needed: bool = True,
) -> None:
    """Raise `InputError` unless the options give one valid threshold, or none that is needed.

    It needs no graph, so a command can refuse before it reads one.
    """
    if min_count is not None and min_support is not None:
        raise InputError(advice("Give either {--min-count} or {--min-support}, not both."))
    if is_needed and min_count is None and min_support is None and top is None:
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


def check_alpha(alpha: float) -> None:
    """Raise `InputError` unless `alpha` can be the chance of a false discovery."""
    if not 0 < alpha < 1:
        raise InputError(
            advice("{--alpha} is a chance above 0 and below 1, not {given}.", given=alpha)
        )


def check_contrast(target: object, labels: object, method: str | None) -> None:
    """Raise `InputError` if the options of a search for contrast do not go together."""
    if target is not None and labels is not None:
        raise InputError(advice("Give either {--target} or {--labels}, not both."))
    if method == "chunking":
        raise InputError(advice("A search for contrast is exact. Leave out {--method}."))


class MiningSettings(NamedTuple):
    """The method and the limits of one run.

    Attributes:
        method: One of `METHODS`.
        max_edges: The size of the largest pattern, or `UNBOUNDED`.
        max_patterns: Limit on the number of patterns.
        max_embeddings: Limit on the ways in which one pattern can grow, in exact mining.
        max_match_steps: Limit on the guesses made in looking for one pattern in one unit.
        max_values: Limit on the numbers that the patterns are made of, and so on the memory.
        free_property: With the method "all", each node may have one edge of this property
            beyond `max_edges`.
        bound: With the method "all", what a pattern must show of the units' labels.
        budget: What the search may spend, if several searches share a limit.
    """

    method: str
    max_edges: int
    max_patterns: int
    max_embeddings: int
    max_match_steps: int
    max_values: int
    free_property: int | None = None
    bound: "ContrastBound | None" = None
    budget: WorkBudget | None = None

    @staticmethod
    def of(
        method: str, max_edges: int | None, max_patterns: int, max_embeddings: int, max_steps: int
    ) -> "MiningSettings":
        """Settings from a user's options: checked, and cut down to what kernels can count to."""
        if method not in METHODS:
            raise unknown_name("mining method", method, METHODS)
        limits = {
            "max_edges": UNBOUNDED if max_edges is None else max_edges,
            "max_patterns": max_patterns,
            "max_embeddings": max_embeddings,
            "max_match_steps": max_steps,
        }
        require_at_least(1, **limits)
        capped = {name: int(min(limit, UNBOUNDED)) for name, limit in limits.items()}
        max_values = _VALUES_A_PATTERN * max(capped["max_patterns"], MAX_PATTERNS)
        return MiningSettings(method, max_values=max_values, bound=None, budget=None, **capped)

    def check_size(self, n_patterns: int, n_values: int, subject: str = "There are") -> None:
        """Raise `TooManyError` if a result is too large. `subject` starts the message."""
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
