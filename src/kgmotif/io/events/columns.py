"""The headers of the columns of events. An id is preferred to a name, which namesakes share."""

from kgmotif.io.tables.column_matching import Names

_PEOPLE = ("customer", "client", "member", "visitor", "buyer", "patron", "borrower", "reader")
_WORKS = ("movie", "film", "product", "book", "track", "song", "article", "game")
# The number of a track is its place on an album, and no id.
_NUMBERED_THINGS = ("item", "product", "article")
_CODES = ("sku", "isbn", "asin", "item sku", "product sku", "line item sku", "stock code")
_OCCASIONS = ("event", "order", "purchase", "rating", "review", "invoice", "loan", "checkout")

COUNTS = ("count", "plays", "play count", "listens", "views", "clicks", "quantity", "weight")
QUANTITIES = (
    *("quantity", "qty", "quantity ordered", "qty ordered", "order quantity", "order qty"),
    *("line item quantity", "item quantity", "product quantity", "quantity purchased"),
    *("quantity sold", "units sold", "menge", "quantité", "cantidad"),
)
# These headers as often stand above something else, so their cells decide.
VAGUE_ORDERS = ("invoice", "basket", "transaction", "receipt", "order")
VAGUE_TYPES = ("activitytype", "activity", "transactiontype", "ordertype", "type")
_SALES = ("order", "invoice", "basket", "transaction", "receipt", "purchase")
_ACTS = ("event", "interaction", "behavior", "behaviour", "action")


def _ids_of(*nouns: str) -> tuple[str, ...]:
    return tuple(header for noun in nouns for header in (f"{noun} id", f"id {noun}"))


def _in_turn(*headers: str) -> tuple[tuple[str], ...]:
    """Headers of which each is a fallback for those before it, so that no two are rivals."""
    return tuple((header,) for header in headers)


def _numbers_of(*nouns: str) -> tuple[str, ...]:
    words = ("no", "nr", "num", "number", "code", "key", "ref", "uuid", "guid")
    return tuple(f"{noun} {word}" for noun in nouns for word in words)


USER_HEADERS: Names = (
    "user",
    _ids_of("user"),
    ("uid", *_ids_of(*_PEOPLE)),
    _numbers_of("user", *_PEOPLE),
    ("user",),
    _ids_of("account", "person"),
    # Web analytics have these for everyone, and a user id only for those who have logged in.
    ("user pseudo id", "anonymous id"),
    _PEOPLE,
)
ITEM_HEADERS: Names = (
    "item",
    _ids_of("item"),
    _ids_of(*_WORKS),
    _CODES,
    _numbers_of(*_NUMBERED_THINGS),
    ("variant sku", "isbn13", "ean", "upc", "gtin", "barcode"),
    ("item",),
    # Beside an item, the artist is only its maker.
    _ids_of("artist"),
    (*_WORKS, "artist"),
)
DETAIL_HEADERS: dict[str, Names] = {
    "rating": ("rating", "stars", "score", ("liked",), COUNTS, *_in_turn(*QUANTITIES)),
    "timestamp": (
        *("timestamp", "time", "date", "datetime", "created at", "ts"),
        # Google Analytics has this beside an "event date" without the time of day.
        ("event timestamp",),
        tuple(f"{occasion} {when}" for occasion in _OCCASIONS for when in ("time", "date")),
        tuple(f"{each} {when}" for each in _OCCASIONS for when in ("datetime", "timestamp")),
    ),
}
SHOP_HEADERS: dict[str, Names] = {
    # Beside an id, an order's number is likelier to rise with time.
    "order": (
        "order",
        *_in_turn(*(name for sale in _SALES for name in (*_numbers_of(sale), *_ids_of(sale)))),
        *_in_turn("bestellnummer", "rechnungsnummer", *VAGUE_ORDERS),
    ),
    "event": (
        "event",
        *_in_turn(*(f"{act} type" for act in _ACTS), "event name", *_ACTS, "feedback type"),
        *_in_turn(*VAGUE_TYPES),
    ),
    "quantity": ("quantity", *_in_turn(*QUANTITIES[1:])),
    "status": (
        "status",
        *_in_turn("order status", "financial status", "payment status", "order state", "status"),
    ),
}
