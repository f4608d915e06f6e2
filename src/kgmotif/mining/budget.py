"""A limit on the work of several searches together."""

import threading

from kgmotif.errors import LimitError

# What is stored is also copied, sorted and scored, and it takes memory.
_STEPS_A_VALUE = 8


class OverBudgetError(LimitError):
    """The searches have taken all their steps."""


class WorkBudget:
    """The steps that are left. A step is about the work of looking at one embedding.

    Steps are counted rather than timed, so that a search ends at the same point on any machine
    and with any number of threads.
    """

    def __init__(self, steps: int) -> None:
        self.steps = steps
        self._lock = threading.Lock()

    def spend(self, steps: int, n_values: int = 0) -> None:
        """Pay for some steps and some stored numbers, or raise `OverBudgetError`."""
        with self._lock:
            self.steps -= steps + _STEPS_A_VALUE * n_values
        if self.steps < 0:
            raise OverBudgetError("The search takes too many steps.")
