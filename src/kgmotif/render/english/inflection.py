"""Nouns of several words, with their plurals, articles and numbers."""

import re
from functools import lru_cache

from kgmotif.render.english.verbs import is_participle
from kgmotif.render.english.words import PREPOSITIONS
from kgmotif.text import plural, singular

THING = "thing"
"""The noun for a class whose name gives none."""

_PLURAL_ENDINGS = {
    r"(?<!hu)(?<!ger)(?<!\bro)(?<!sha)man": "men",
    r"sis": "ses",
    r"(?<=\bcriteri)on|(?<=\bphenomen)on|(?<=\btax)on": "a",
    r"(?<=\bbacteri)um|(?<=\bmedi)um|(?<=\bphyl)um|(?<=\bspectr)um": "a",
    r"(?<=\balumn)us|(?<=\bfung)us|(?<=\bloc)us|(?<=\bnucle)us": "i",
    r"(?<=\bgen)us": "era",
    r"(?<=\bcorp)us": "ora",
    r"(?<=\bmatr)ix|(?<=\bvert)ex": "ices",
    r"(?<=\bher)o|(?<=\bpotat)o|(?<=\btomat)o|(?<=\bvolcan)o": "oes",
    r"(?<=el)f|(?<=ol)f|(?<=al)f|(?<=lea)f|(?<=kni)fe|(?<=[lw]i)fe": "ves",
    r"(?<=\bm)ouse": "ice",
    r"(?<=\balias)|(?<=\batlas)|(?<=\bgas)|(?<=\blens)": "es",
}
_NO_PLURAL = re.compile(
    r"\b(aircraft|cast|children|clothing|crew|data|equipment|evidence|fish|furniture|information"
    r"|media|men|music|news|people|personnel|proceedings|research|sheep|staff|women|\w+ware"
    r"|(?:athlet|econom|electron|genet|mathemat|olymp|phys|polit)ics)$"
)
_AFTER_A_NOUN = PREPOSITIONS | {"general", "proper"}
_VOWEL_SOUND = re.compile(
    r"(?i:(?!eu|one\b)[aeio]|u(?!s[aeu]|ni(?![dmn])|[krt][aeio]|rl)|h(?:our|eir|on[eo]))"
    r"|8|[FHLMNRSX](?:[A-Z\d]|\b)|[fhlmnrsx](?:[A-Z]|-)"
)


@lru_cache(maxsize=4096)
def plural_noun(noun: str) -> str:
    """The plural of a noun, which may have words after its head.

    >>> [plural_noun(noun) for noun in ("country of origin", "award received", "PhD thesis")]
    ['countries of origin', 'awards received', 'PhD theses']
    """
    head, rest = _split_after_head(noun)
    if _NO_PLURAL.search(head):
        return noun
    for ending, replacement in _PLURAL_ENDINGS.items():
        if found := re.search(f"(?:{ending})$", head):
            return head[: found.start()] + replacement + rest
    return plural(head) + rest


@lru_cache(maxsize=4096)
def singular_noun(noun: str) -> str:
    """The singular of a noun. One that is singular already stays as it is.

    >>> [singular_noun(noun) for noun in ("languages spoken", "proceedings", "alias")]
    ['language spoken', 'proceedings', 'alias']
    """
    head, rest = _split_after_head(noun)
    if plural_noun(head) != head or _NO_PLURAL.search(head):
        return noun
    if re.search(r"(ss|x|[^a]ch|sh)es$", head):
        return head.removesuffix("es") + rest
    return singular(head) + rest


def as_noun(name: str) -> str:
    """A noun, also for the classes that are called "in proceedings" or "unpublished"."""
    words = name.split() or [name]
    if words[-1] in PREPOSITIONS:
        return THING
    if words[0] in PREPOSITIONS and len(words) == 2:
        return f"{'-'.join(words)} item"
    return f"{name} item" if len(words) == 1 and is_participle(name) else name


def counted(number: int, one: str, several: str, *, further: bool = False) -> str:
    """A noun with its article or number. With `further`, they are others than some named before.

    >>> counted(1, "atom", "atoms"), counted(2, "atom", "atoms", further=True)
    ('an atom', '2 other atoms')
    """
    if number > 1:
        return f"{number} other {several}" if further else f"{number} {several}"
    if further:
        return f"another {one}"
    return f"an {one}" if _VOWEL_SOUND.match(one) else f"a {one}"


def _split_after_head(noun: str) -> tuple[str, str]:
    """A noun up to the word that takes the plural, and the rest of it."""
    words = noun.split(" ")
    for place, word in enumerate(words[1:], 1):
        following = words[place + 1 : place + 2]
        ends_a_phrase = not following or word.endswith(",") or following[0] in PREPOSITIONS
        is_after = ends_a_phrase and is_participle(word.rstrip(","))
        if is_after or word in _AFTER_A_NOUN or word.startswith("("):
            return " ".join(words[:place]), " " + " ".join(words[place:])
    return noun, ""
