"""The time that an event gets if it is posted without one."""

import sqlite3

# An order's lines may be posted one by one. An id that comes back later is another order.
_SECONDS_AN_ORDER_IS_OPEN = 3600

_OPEN_ORDERS = """
SELECT order_id, min(timestamp) FROM events
WHERE user_hash = ?1 AND number > ?2 * 1e6 AND timestamp > ?2 AND order_id NOT NULL
GROUP BY order_id
"""


class ArrivalTimes:
    """Gives times to the events of one post, within its transaction.

    Each gets a time of its own, so that they stay a sequence. But the lines of an order are a set,
    so all get the time of the first.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._open_orders: dict[bytes, dict[str, float]] = {}

    def of(self, number: int, user_hash: bytes, order: str | None) -> float:
        """The time of the event that has this number, in seconds since 1970."""
        now = number / 1e6
        if order is None:
            return now
        if user_hash not in self._open_orders:
            rows = self._db.execute(_OPEN_ORDERS, [user_hash, now - _SECONDS_AN_ORDER_IS_OPEN])
            self._open_orders[user_hash] = dict(rows)
        return self._open_orders[user_hash].setdefault(order, now)
