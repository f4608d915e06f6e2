"""Which events of a log are real choices, unlike views and carts.

`Interactions.chosen` is wider: it leaves out only dislikes.
"""

import numpy as np

from kgmotif.arrays import Bool, Int8
from kgmotif.data.event_types import EventType
from kgmotif.data.interactions import Interactions


def lowest_choice(events: Interactions) -> int:
    """The lowest `EventType` that counts as a choice.

    Views and carts are only steps to a choice, unless the log has nothing higher.
    """
    types = events.types[events.types < EventType.DISLIKE]
    return min(int(types.max(initial=EventType.VIEW)), int(EventType.CHOICE))


def are_choices(types: Int8, lowest: int) -> Bool:
    """For each event, whether it is a real choice. `lowest` is what `lowest_choice` gave."""
    return np.asarray((types >= lowest) & (types < EventType.DISLIKE))
