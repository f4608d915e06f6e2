"""Items' titles and descriptions, and what counts as a word in them."""

import html

import polars as pl

IN_TITLE = "kgmotif:in_title"
IN_DESCRIPTION = "kgmotif:in_description"
FIELDS = (IN_TITLE, IN_DESCRIPTION)
"""The two texts of an item, each named by the predicate that leads to its words in a pattern."""

DESCRIPTION = "description"
"""The property under which a posted item's description is kept."""

PHRASES = {IN_TITLE: "with “{}” in the title", IN_DESCRIPTION: "with “{}” in the description"}

SPELLING_MARK = "|"
"""A word's term in a pattern is its spellings in lower case, with this between them."""

TEXT_SCHEMA = pl.Schema(dict.fromkeys(["term", "property", "text"], pl.String))
"""The free text that a property gives a node."""

_WORD_CHARACTERS = r"\p{L}\p{M}\p{N}"
# A run of letters and digits, with any hyphen that joins it to the next; or a mark that ends a
# phrase.
_TOKEN = rf"[{_WORD_CHARACTERS}]+(?:-\b)?|[\n[^{_WORD_CHARACTERS}\s]]"
_MARKUP = r"(?is)<(?:script|style)\b.*?</(?:script|style)>|<!--.*?-->|</?[a-z][^<>]*>"
_ADDRESS = r"(?i)\b(?:https?://|www\.)\S+|\S+@\S+\.\w+"
_ROOM_FOR_A_TOKEN = 20
_ENTITY = r"&#?\w{1,10};"
# The letters that Unicode does not take apart into a plain one and an accent.
_PLAIN_LETTERS = {"ß": "ss", "ς": "σ", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}  # noqa: RUF001


def tokens_of(texts: pl.Series, most: int | None = None) -> pl.Series:
    """Each text as a list of its words, numbers and marks. HTML tags and addresses are marks.

    With `most`, a list ends after so many, and the rest of a long text is not looked at.

    >>> tokens_of(pl.Series(["<b>Anti-aging</b> cr&egrave;me, 50 ml"])).to_list()
    [['|', 'Anti-', 'aging', '|', 'crème', ',', '50', 'ml']]
    """
    marked = texts.str.contains_any(["<", "&", "@", "://", "www."]).arg_true()
    bare = texts.gather(marked).str.replace_all(_MARKUP, "|").str.replace_all(_ADDRESS, "|")
    entities = bare.str.extract_all(_ENTITY).explode(empty_as_null=False).drop_nulls().unique()
    if len(entities):
        bare = bare.str.replace_many(entities.to_list(), list(map(html.unescape, entities)))
    plain = texts.clone().scatter(marked, bare)
    if most is None:
        return plain.str.extract_all(_TOKEN)
    return plain.str.head(most * _ROOM_FOR_A_TOKEN).str.extract_all(_TOKEN).list.head(most)


def folded(tokens: pl.Series) -> pl.Series:
    """Tokens without case, accents or a joining hyphen.

    >>> folded(pl.Series(["CRÈME", "Straße", "Anti-"])).to_list()
    ['creme', 'strasse', 'anti']
    """
    plain = tokens.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"[\u0300-\u036f]", "")
    return plain.str.replace_many(_PLAIN_LETTERS).str.normalize("NFC").str.strip_suffix("-")


def search_form(texts: pl.Series) -> pl.Series:
    """Texts as their folded tokens between spaces, so that a substring is a whole phrase.

    >>> search_form(pl.Series(["Anti-aging CRÈME"])).to_list()
    [' anti aging creme ']
    """
    spaced = folded(" " + tokens_of(texts).list.join(" ") + " ")
    return spaced.str.replace_all("- ", " ", literal=True)


def regex_of(term: str) -> str:
    r"""A regular expression for a whole word or phrase, in any of the spellings of its term.

    >>> print(regex_of("lunch bag"))
    (^|[^\p{L}\p{M}\p{N}])(lunch(\s+|-)bag)($|[^\p{L}\p{M}\p{N}])
    """
    phrases = term.replace(" ", r"(\s+|-)")
    return f"(^|[^{_WORD_CHARACTERS}])({phrases})($|[^{_WORD_CHARACTERS}])"
