"""Text for people: English plurals and singulars, counts, and users' own text made safe to show."""

import re
from functools import lru_cache

# Control and direction characters, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_IRREGULAR_PLURALS = {"person": "people", "child": "children"}
_SAME_IN_PLURAL = ("series", "species")


def printable(text: str) -> str:
    r"""Text with its control characters written as escapes.

    So data cannot move the cursor, start a line, turn the text around or break an XML file.

    >>> print(printable("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def snake_case(header: str) -> str:
    """A header as a name: lower-case words joined by `_`, without a note in brackets.

    >>> [snake_case(header) for header in ("Release Year", "tmdbId", "Price ($)", "ISBN13")]
    ['release_year', 'tmdb_id', 'price', 'isbn13']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\w)\s*\(.*\)", " ", header)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower())) or header


@lru_cache(maxsize=4096)
def plural(noun: str) -> str:
    """The plural of an English noun. One that looks plural already stays as it is.

    >>> [plural(noun) for noun in ("album", "company", "class", "famous person", "tags")]
    ['albums', 'companies', 'classes', 'famous people', 'tags']
    """
    head, space, last = noun.rpartition(" ")
    if last in _IRREGULAR_PLURALS:
        return head + space + _IRREGULAR_PLURALS[last]
    if re.search(r"[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    if re.search(r"(ss|us|x|z|ch|sh)$", noun):
        return noun + "es"
    return noun if noun.endswith("s") else noun + "s"


def singular(noun: str) -> str:
    """The singular of an English noun. One that looks singular already stays as it is.

    >>> [singular(noun) for noun in ("genres", "categories", "series", "status", "cast")]
    ['genre', 'category', 'series', 'status', 'cast']
    """
    if noun.endswith((*_SAME_IN_PLURAL, "ss", "us", "is")):
        return noun
    with_y = re.sub(r"(?<!mov)ies$", "y", noun)
    return re.sub(r"(?<=..)s$", "", with_y)


def count_of(number: int, noun: str) -> str:
    """A number and its noun, which is plural unless the number is 1.

    >>> count_of(1, "row"), count_of(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def p_text(p_value: float) -> str:
    """A p-value in a few characters.

    >>> p_text(0.0312), p_text(3.2e-12), p_text(0.0)
    ('0.031', '3e-12', '<1e-300')
    """
    if p_value < 1e-300:
        return "<1e-300"
    return f"{p_value:.3f}" if p_value >= 0.001 else f"{p_value:.0e}"
