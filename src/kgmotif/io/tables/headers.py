"""What the header of a column in an item or user table suggests."""

import re

_THINGS = "item|product|film|movie|book|album|track|song|game|article|recipe|course"
# Headers of labels, the likeliest first, and whether such a column may as well hold a fact.
LABELS = [
    (f"(({_THINGS})_)?title|titel|titre|t[ií]t[uo]lo", False),
    (f"(({_THINGS}|display)_)?name", False),
    (f".*_(title|name)|label|headline|artist|{_THINGS}", True),
]
PROSE = re.compile(
    r"(^|_)(about|abstract|bio|blurb|body|comments?|desc|description|notes?|overview|plot"
    r"|summary|synopsis|tagline|text)$"
)
# Text that staff or customers wrote, which is not for all to read.
REMARKS = re.compile(
    r"(^|_)(comments?|notes?|remarks?|reviews?|feedback|messages?|memo|internal|private"
    r"|notiz(en)?|kommentare?|bemerkung(en)?|commentaires?|remarques?|notas?|comentarios?)(_|$)"
)
PERSONAL_DETAIL = re.compile(
    r"^((first|last|given|family|middle|full|user|nick|sur|vor|nach)_?name|pr[eé]nom|apellidos?)$"
    r"|(^|_)(address|e_?mail|mobile|passw(or)?d|phone|ssn|street|token|lat|latitude|lng|lon"
    r"|longitude)(_|$)"
)
PERSONAL = re.compile(rf"^(display_?)?name$|{PERSONAL_DETAIL.pattern}")
BIRTH = re.compile(r"birth|born|(^|_)dob(_|$)")
MONEY = re.compile(r"income|salary|wage|earning|revenue|spen[dt]|balance|amount|value|budget|worth")
_BUYERS = (
    "customer|buyer|purchaser|billing|bill_to|ship_to|recipient|kunden?|k[aä]ufer|acheteur"
    "|comprador|cliente|klant"
)
_ORDERS = "order|invoice|transaction|receipt|bestell(ung)?|rechnungs?|commande|facture|pedido"
_NUMBERS = "id|no|nr|number|nummer"
BUYER = re.compile(
    rf"(({_NUMBERS})_)?({_BUYERS})(_?({_NUMBERS}|(first_|last_|full_)?name|e_?mail))?"
)
SELLER = re.compile(
    r"seller|vendor|supplier|owner|host|author|contact|support|agent|manager"
    r"|(created|updated|modified|edited|added)_?by"
)
# These are users in a table of events, but as often a cast, a band or a narrator in a catalogue.
CREDITED = re.compile(r"(id_)?(person|member|reader)")
ORDER = re.compile(rf"({_ORDERS})_?({_NUMBERS})|invoice|commande|pedido|bestellung")
OF_ORDERS = re.compile(
    rf"^({ORDER.pattern})$|^({_ORDERS})_"
    rf"|(^|_)({_BUYERS}|payment|shipping(?!_(weight|class)))(_|$)"
)
AMOUNT_SOLD = re.compile(r"(^|_)(quantity|qty|menge|anzahl|quantit[eé]|cantidad|(sub)?total)(_|$)")
# What a row can say only of its item, and what an item has several of.
SEVERAL = re.compile("tag|keyword|genre|subject|topic|theme|actor|cast|director|writer|author")
OF_VARIANTS = re.compile(r"colou?r|size|material|format|edition|binding|publisher|flavou?r")
OF_ITEMS = re.compile(
    rf"(({_THINGS}|line_?item)_)(name|title|type|description)"
    rf"|(({_THINGS}|line_?item|unit|main)_)?(price|brand|(sub_?)?category|colou?r|material|size"
    r"|vendor|manufacturer|publisher|genre|author|artist|director|series)"
)
TIME = re.compile(
    r"(^|_)(year|date|timestamp|born|birth(day|date)?|founded|published|released|vintage|added"
    r"|created|updated|joined|at)(_|$)"
)
_CODE = re.compile(
    r"(^|_)(ids?|code|key|no|zip|postcode|sku|isbn|asin|ean|upc|gtin|[gu]uid)_?\d*$|^id_"
)
_PHRASES = {
    "{} {noun}": "genre|colou?r|style|cuisine|material",
    "directed by {}": "director|directed_by",
    "starring {}": "actor|cast|star|starring",
    "written by {}": "writer|written_by",
    "by {}": "author|artist|creator|designer|brand",
    "made by {}": "manufacturer|maker|studio|developer|(production_)?company",
    "published by {}": "publisher",
    "sold by {}": "seller|vendor",
    "tagged “{}”": "tag|keyword",
    "about {}": "subject|topic|theme",
    "in {}": "(sub_?)?category|department",
    "belonging to {}": "series|(belongs_to_)?collection|franchise",
    "costing {}": "price",
    "running {}": "runtime|duration",
    "from {}": r"country|year|(release|publication)_(year|date)|released|year_of_publication",
}
_CLASSES = {
    "Film": "(film|movie|tmdb|imdb)(_|$)",
    "Book": "book(_|$)|isbn",
    "Product": "(product|sku|asin)(_|$)",
}


def is_code(name: str) -> bool:
    return bool(_CODE.search(name))


def is_description(name: str) -> bool:
    """Whether a header or a property in snake case names a text that describes its item."""
    return bool(PROSE.search(name)) and not is_confidential(name)


def is_confidential(name: str) -> bool:
    """Whether free text under this header may speak of a person, an order or the business."""
    return any(pattern.search(name) for pattern in (REMARKS, PERSONAL_DETAIL, OF_ORDERS))


def phrase_of(name: str) -> str | None:
    """How a well-known property reads. Its name may start with a noun, as `book_author`."""
    bare = re.sub(f"^({_THINGS}|main|primary)_", "", name)
    fits = (text for text, names in _PHRASES.items() if re.fullmatch(names, bare))
    return next(fits, None)


def class_of(names: list[str]) -> str | None:
    """What a table's rows are. The first name is that of its id column.

    >>> [class_of(names) for names in (["movie_id"], ["id", "isbn13"], ["recipe_id"], ["item_id"])]
    ['Film', 'Book', 'Recipe', None]
    """
    for name in names:
        for class_name, starts in _CLASSES.items():
            if re.match(starts, name):
                return class_name
        if name == names[0] and (noun := re.fullmatch(r"(?!item_)([a-z]{4,})_id", name)):
            return noun[1].capitalize()
    return None
