"""The headers of the columns of events. An id is preferred to a name, which namesakes share."""

from kgmotif.io.tables.column_matching import Names

_PEOPLE = ("customer", "client", "member", "visitor", "buyer", "patron", "borrower", "reader")
_WORKS = ("movie", "film", "product", "book", "track", "song", "article", "game")
# The number of a track is its place on an album, and no id.
_NUMBERED_THINGS = ("item", "product", "article")
_CODES = ("sku", "isbn", "asin", "item sku", "product sku", "line item sku", "stock code")
_OCCASIONS = ("event", "order", "purchase", "rating", "review", "invoice", "loan", "checkout")

COUNTS = ("count", "plays", "play count", "listens", "views", "clicks", "quantity", "weight")


def _ids_of(*nouns: str) -> tuple[str, ...]:
    return tuple(header for noun in nouns for header in (f"{noun} id", f"id {noun}"))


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
    "rating": ("rating", "stars", "score", ("liked",), COUNTS),
    "timestamp": (
        *("timestamp", "time", "date", "datetime", "created at", "ts"),
        tuple(f"{occasion} {when}" for occasion in _OCCASIONS for when in ("time", "date")),
    ),
}
