"""The names that trackers, shops and data sets give to the types of events."""

import re
import unicodedata
from collections.abc import Mapping

from kgmotif.data.event_types import EventType
from kgmotif.errors import InputError, quoted

IGNORE = "ignore"
TYPE_NAMES = (*(each.name.lower() for each in EventType), IGNORE)

LOANS = "borrow, borrowed, loan, loaned, rent, rented, rental"
_SPELLINGS: dict[EventType | None, str] = {
    EventType.VIEW: """view, views, viewed, pv, ipv, page view, page viewed, detail, detail view,
        detail page view, view detail, view details, view content, quick view, click, clicks,
        clicked, click through, select, select content, tap, open, opened, visit, visited, browse,
        browsed, preview""",
    EventType.WISH: """wish, wished, wishlist, wishlisted, add to wishlist, added to wishlist,
        wishlist add, add to list, watchlist, add to watchlist, fav, favorite, favorited, favourite,
        favourited, add to favorites, add to favourites, collect, bookmark, bookmarked, save, saved,
        save for later, to read, want to read""",
    EventType.CART: """cart, carts, carted, atc, add, added, add to cart, added to cart, add cart,
        cart add, basket, add to basket, added to basket, basket add, add to bag, added to bag,
        view cart, cart viewed, shopping cart page view, checkout, begin checkout, checkout start,
        checkout started, started checkout, initiate checkout, checkout progress,
        checkout step viewed, checkout step completed, add payment info, add shipping info,
        payment info entered, payment info submitted""",
    EventType.CHOICE: f"""choice, chose, play, plays, played, listen, listened, stream, streamed,
        scrobble, watch, watched, read, download, downloaded, install, installed, rate, rated,
        rating, review, reviewed, {LOANS}""",
    EventType.LIKE: """like, likes, liked, love, loved, thumbs up, thumb up, upvote, upvoted""",
    EventType.PURCHASE: """purchase, purchases, purchased, purchase complete, purchase completed,
        ecommerce purchase, in app purchase, buy, bought, order, orders, ordered, order complete,
        order completed, completed order, order placed, placed order, place order, reorder,
        checkout complete, checkout completed, complete payment, transaction, sale, sold, pay, paid,
        conversion, booking, booked""",
    EventType.DISLIKE: """dislike, dislikes, disliked, thumbs down, thumb down, downvote, downvoted,
        not interested, hate, hated, hide""",
    EventType.REMOVAL: """removal, remove, removed, remove from cart, removed from cart,
        remove cart, cart remove, remove from basket, removed from basket, remove from bag,
        remove from wishlist, removed from wishlist, wishlist remove, unfav, unfavorite,
        unfavourite, unsave""",
    EventType.RETURN: """return, returns, returned, refund, refunds, refunded, order refunded,
        refunded order, order returned, cancel, canceled, cancelled, cancellation, order canceled,
        order cancelled, canceled order, cancelled order, chargeback, credit note""",
    # What a site has shown says nothing of what the user wanted.
    None: f"""{IGNORE}, impression, impressions, shown, exposure, view list, list viewed,
        list filtered, view promotion, promotion viewed, collection viewed, category page view,
        home page view, search, searched, search submitted, view search results, scroll,
        session start, first visit, user engagement, pause, paused""",
}


def plain_spelling(spelling: str) -> str:
    """A type's name without its case and punctuation.

    >>> plain_spelling("Add-To-Cart"), plain_spelling("-1.0")
    ('addtocart', '-1')
    """
    spelling = unicodedata.normalize("NFKC", spelling)
    number = re.fullmatch(r"(-?\d+)(\.0+)?", spelling.strip())
    return number[1] if number else re.sub(r"[\W_]", "", spelling.casefold()) or spelling


_USUAL = {
    plain_spelling(spelling): meant
    for meant, spellings in _SPELLINGS.items()
    for spelling in spellings.split(",")
}


def known_types(
    spellings: list[str], stated: Mapping[str, str] | None = None
) -> dict[str, EventType | None]:
    """The type of each of these spellings that has one, or None for one that is to be ignored.

    Args:
        stated: The user's own spellings, each with a usual one. They overrule the usual.
    """
    own = {plain_spelling(str(name)): event_type(usual) for name, usual in (stated or {}).items()}
    types = _USUAL | own
    found = {}
    for spelling in spellings:
        plain = plain_spelling(spelling)
        if plain not in types:
            plain = _without_object(plain)
        if plain in types:
            found[spelling] = types[plain]
    return found


def event_type(spelling: str) -> EventType | None:
    """The type of event that a name stands for.

    Args:
        spelling: A usual name, in any letter case and with any punctuation.

    Returns:
        The type, or None for what is no act of the user's on the item, such as an impression.

    Raises:
        InputError: The name is not a usual one.

    >>> event_type("Product Added").name, event_type("impression")
    ('CART', None)
    """
    plain = plain_spelling(spelling)
    if plain not in _USUAL:
        plain = _without_object(plain)
    if plain not in _USUAL:
        raise InputError(f"{spelling!r} is no type of event. Use {quoted(TYPE_NAMES, 'or')}.")
    return _USUAL[plain]


def _without_object(plain: str) -> str:
    """Trackers name the object too, as in "view_item" and "Product Added"."""
    return re.sub("(product|item)s?", "", plain, count=1)
