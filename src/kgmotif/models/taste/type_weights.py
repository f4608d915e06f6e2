"""How much a view, a wish or a cart counts beside a purchase, learned from what they lead to."""

from collections.abc import Mapping

import numpy as np

from kgmotif.data.choices import are_choices, lowest_choice
from kgmotif.data.event_types import STEPS_TO_A_CHOICE, EventType
from kgmotif.data.interactions import Interactions

# Where a weight stays without evidence, and how many imagined items hold it there.
_USUAL = {EventType.VIEW: 0.25, EventType.WISH: 0.5, EventType.CART: 0.65}
_SHRINKAGE = 20


def type_weights(events: Interactions, given: Mapping[str, float] | None) -> dict[str, float]:
    """The weight of each type of event, by its name in lower case. Given ones are kept.

    A step's weight is the square root of the share of its items that the user went on to choose.
    The root, because a view that leads to no purchase still tells what someone is looking for.
    """
    weights = {kind: 1.0 for kind in EventType if kind < EventType.DISLIKE} | _USUAL
    is_chosen = are_choices(events.types, EventType.CHOICE)
    if (events.log.types < EventType.CHOICE).any() and is_chosen.any():
        chosen = events.histories.keep(is_chosen).pair_keys
        for kind in STEPS_TO_A_CHOICE:
            of_kind = np.unique(events.log.histories.keep(events.log.types == kind).pair_keys)
            n_led = np.isin(of_kind, chosen).sum() + _SHRINKAGE * _USUAL[kind] ** 2
            weights[kind] = float(np.sqrt(n_led / (len(of_kind) + _SHRINKAGE)))
    elif not is_chosen.any():
        # Where nothing is ever bought, the highest step is the goal.
        highest = EventType(lowest_choice(events))
        for kind in STEPS_TO_A_CHOICE:
            weights[kind] = min(_USUAL[kind] / _USUAL[highest], 1.0)
    return {kind.name.lower(): weight for kind, weight in weights.items()} | dict(given or {})
