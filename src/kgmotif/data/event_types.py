"""The types of events, such as views and purchases."""

from enum import IntEnum


class EventType(IntEnum):
    """What a user did with an item. Files and stores hold these numbers, so they never change.

    From `VIEW` to `PURCHASE`, a higher number shows more interest. An item that a user has events
    of several types with counts as the highest.

    Attributes:
        CHOICE: An event with no type, or one such as a play or a loan that is the goal itself.
        DISLIKE: It overrules earlier events, and only a later `CHOICE` or higher overrules it.
        REMOVAL: Taking an item out of the cart or off a wish list, which undoes putting it there.
        RETURN: It undoes a `PURCHASE` or a `CHOICE`, or a part of its quantity.
    """

    VIEW = -3
    WISH = -2
    CART = -1
    CHOICE = 0
    LIKE = 1
    PURCHASE = 2
    DISLIKE = 3
    REMOVAL = 4
    RETURN = 5

    def past_tense(self, item: str) -> str:
        """What a user did, such as "bought Fargo" or "put Fargo in the cart"."""
        return _PAST_TENSES[self].format(item)


_PAST_TENSES = {
    EventType.VIEW: "viewed {}",
    EventType.WISH: "saved {}",
    EventType.CART: "put {} in the cart",
    EventType.CHOICE: "chose {}",
    EventType.LIKE: "liked {}",
    EventType.PURCHASE: "bought {}",
    EventType.DISLIKE: "disliked {}",
    EventType.REMOVAL: "took {} out of the cart",
    EventType.RETURN: "returned {}",
}


STEPS_TO_A_CHOICE = (EventType.VIEW, EventType.WISH, EventType.CART)
"""The types that are worth only what they lead to."""
