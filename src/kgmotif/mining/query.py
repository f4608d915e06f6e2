"""The query: how a graph is cut into the units that are mined."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from kgmotif.advice import advice
from kgmotif.errors import InputError, require_at_least

_NAME_LISTS = ("ends", "abstract", "exclude_classes", "exclude_properties")
_AT_LEAST_ONE = ("min_depth", "max_paths", "max_unit_edges", "max_total_edges", "max_match_steps")


@dataclass(frozen=True)
class Query:
    """How a graph is cut into units, the small graphs in which patterns are counted.

    Each member of `start` gives one unit: all its paths to members of the `ends`. Wherever a list
    of names is expected, a single name will do.

    >>> Query("Album", ends=["Producer", "Songwriter"], abstract="Song").abstract
    ('Song',)

    Args:
        start: The class whose members each give a unit.
        ends: The classes at which paths end. With none, every path within `max_depth` (by default
            one property) counts.
        abstract: Classes whose members stand for their class rather than for themselves. For a
            class of literals, such as `year`, that gives patterns with "some year".
        exclude_classes: Classes whose members no path enters.
        exclude_properties: Properties that no unit holds.
        min_depth: The fewest properties in a path.
        max_depth: Keep every path of at most this many properties, not only the shortest.
        abstract_start: Whether a unit's own start node is abstract. Other members of the start
            class are abstract only if `abstract` names it.
        specific_types: Label an abstract node with its most specific type, not the query's class.
        all_edges: Keep the other edges among a unit's nodes too.
        generalise: Count facts under what lies above them too: superclasses, broader concepts, and
            the nodes that transitive properties lead to.
        any_value: Let a pattern ask for just some value of a property, for every property.
        max_paths: Limit on schema paths.
        max_unit_edges: Limit on the edges followed from one start node.
        max_total_edges: Limit on the edges of all units together.
        max_match_steps: Limit on the guesses made in looking for one pattern in one unit.

    Raises:
        InputError: If `min_depth` or a limit is below 1, or `max_depth` is below `min_depth`.
    """

    start: str
    _: KW_ONLY
    ends: Sequence[str] = ()
    abstract: Sequence[str] = ()
    exclude_classes: Sequence[str] = ()
    exclude_properties: Sequence[str] = ()
    min_depth: int = 1
    max_depth: int | None = None
    abstract_start: bool = True
    specific_types: bool = False
    all_edges: bool = False
    generalise: bool = True
    any_value: bool = False
    max_paths: int = 1_000
    max_unit_edges: int = 100_000
    max_total_edges: int = 10_000_000
    max_match_steps: int = 100_000

    def __post_init__(self) -> None:
        for option in _NAME_LISTS:
            names = getattr(self, option) or ()
            if isinstance(names, str):
                names = (names,)
            object.__setattr__(self, option, tuple(names))
        require_at_least(1, **{option: getattr(self, option) for option in _AT_LEAST_ONE})
        if self.max_depth is not None and self.max_depth < self.min_depth:
            raise InputError(
                advice(
                    "{--max-depth} is {most}, but paths have at least {least} "
                    "properties ({--min-depth}). Raise {--max-depth}.",
                    most=self.max_depth,
                    least=self.min_depth,
                )
            )
