"""Orders of which most stay the same from frame to frame."""

from collections.abc import Collection

from golazo.motion.order import Order


class RetainedOrders(dict[int, Order]):
    """Orders by robot id. While a strategy returns this same object, only those of `dynamic_ids` change.

    `Driver` then converts only those, and keeps the other robots' rows.
    """

    dynamic_ids: Collection[int] = ()
