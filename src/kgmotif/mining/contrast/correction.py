"""The correction of a p-value for all the patterns that might have been found in its place.

It is Bonferroni's, in layers. Patterns of k edges get the share 1 / (k (k + 1)) of the error rate,
and these shares add up to 1. Each is divided among the labels and the patterns of up to k edges.
The labels play no part in counting those, so the correction holds however the search is pruned.

Reference: Webb, "Layered critical values: a powerful direct-adjustment approach to discovering
significant patterns".
"""

import math
from dataclasses import dataclass, field

from kgmotif.errors import LimitError
from kgmotif.mining.budget import WorkBudget
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.settings import MAX_PATTERNS, MiningSettings

_STEPS = 20_000_000


@dataclass(eq=False)
class Correction:
    """The cost of each size of pattern, worked out when it is first asked for.

    Patterns are counted while that is quick. From there on their number is taken to grow at the
    last rate that was seen.

    Attributes:
        database: The units.
        minimum: The fewest units that a pattern is in.
        settings: The limits of the search.
        n_labels: The number of labels that are tested.
    """

    database: GraphDatabase
    minimum: int
    settings: MiningSettings
    n_labels: int
    _log_totals: list[float] = field(default_factory=lambda: [0.0])
    _budget: WorkBudget = field(default_factory=lambda: WorkBudget(_STEPS))
    _is_counting: bool = True

    def cost(self, size: int) -> float:
        """The log of the factor for the p-value of a pattern with so many edges."""
        while len(self._log_totals) <= size:
            self._log_totals.append(self._log_total(len(self._log_totals)))
        return self._log_totals[size] + math.log(self.n_labels * size * (size + 1))

    def _log_total(self, size: int) -> float:
        """The log of the number of patterns of up to this size, given those of lower sizes."""
        if self._is_counting:
            settings = self.settings._replace(
                max_edges=size,
                max_patterns=max(self.settings.max_patterns, MAX_PATTERNS),
                budget=self._budget if size > 1 else None,
            )
            try:
                return math.log(max(1, self.database.find(self.minimum, settings).n_patterns))
            except LimitError:
                if size == 1:
                    raise
                self._is_counting = False
        return 2 * self._log_totals[-1] - self._log_totals[-2]
