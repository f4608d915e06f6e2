"""English guessed from the names of classes and properties, for graphs that give no phrases."""

import re
from functools import lru_cache
from typing import NamedTuple

from kgmotif.data.terms import local_name

_PREPOSITIONS = "about|after|as|at|before|by|for|from|in|into|of|on|to|with"
_PREPOSITION = re.compile(rf"\b({_PREPOSITIONS})$")
_PREPOSITION_FIRST = re.compile(rf"({_PREPOSITIONS}) (.+)")
_VERB = re.compile(
    r"(belong|cite|consist|contain|depict|feature|follow|include|know|like|live|mention|own|use"
    r"|work)s\b"
)
_ACTIVE = re.compile(r"(acted|appeared|died|lived|performed|played|starred|studied|worked)\b")
_NOUN_IN_ING = re.compile(r"(build|cast|end|mean|paint|rank|rat|record|sett|str|th)ing")
# CIDOC CRM and its kin number their terms: "P14_carried_out_by".
_CODE = re.compile(r"^[A-Z]{1,3}\d+[a-z]?[_ ](?=[A-Za-z])")


class PropertyWording(NamedTuple):
    """How a property reads.

    Attributes:
        noun: What its object is to its subject ("genre"), if the name says so.
        forward: The words between subject and object ("directed by").
        backward: What the subject is or does to the object, for a name that is no noun.
        preposition: What leads up to the noun, as in "with a genre" and "in a country".
        denied: For a name like "hasRings", what to say if its value is false.
    """

    noun: str | None
    forward: str
    backward: str
    preposition: str = "with"
    denied: str | None = None


@lru_cache(maxsize=4096)
def words_of(name: str) -> str:
    """A term's local name as words.

    >>> words_of("http://example.org/directedBy"), words_of("P14_carried_out_by")
    ('directed by', 'carried out by')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", _CODE.sub("", local_name(name)))
    words = [word if word[1:].isupper() else word.lower() for word in spaced.split()]
    return " ".join(words) or name


@lru_cache(maxsize=4096)
def wording_of(property_name: str) -> PropertyWording:
    """How a property reads, guessed from the grammar of its name."""
    words = words_of(property_name)
    owned = re.sub(r"^ha[sd] (an? )?", "", words)
    if owned != words and not _PREPOSITION.search(owned):
        return PropertyWording(owned, f"with {owned}", "", denied=f"without {owned}")
    words = re.sub(r"^(is|was) ", "", owned)
    if verb := _VERB.match(words):
        participle = verb[1].removesuffix("e") + "ing"
        return PropertyWording(None, participle + words[verb.end() :], words)
    if _ACTIVE.match(words):
        return PropertyWording(None, f"that {words}", words)
    if re.fullmatch(r"\w{2,}[^e]ed", words):
        return PropertyWording(None, words, words)
    is_participle = re.fullmatch(r"\w+ing", words) and not _NOUN_IN_ING.fullmatch(words)
    if is_participle or _PREPOSITION.search(words):
        return PropertyWording(None, words, f"is {words}")
    if parts := _PREPOSITION_FIRST.fullmatch(words):
        return PropertyWording(parts[2], words, "", parts[1])
    return PropertyWording(words, f"with {words}", "")


@lru_cache(maxsize=4096)
def noun_of(class_name: str) -> str:
    """The noun for a class's members: "thing" if it is named like the property `directed_by`."""
    words = words_of(class_name)
    return "thing" if _PREPOSITION.search(words) else words.removeprefix("has ")


def counted(number: int, singular: str, several: str, *, further: bool = False) -> str:
    """A noun with its article or number. With `further`, they are others than some named before.

    >>> counted(1, "atom", "atoms"), counted(2, "atom", "atoms", further=True)
    ('an atom', '2 other atoms')
    """
    if number > 1:
        return f"{number} other {several}" if further else f"{number} {several}"
    if further:
        return f"another {singular}"
    starts_with_vowel = re.match(r"[aeio]|u(?!s[ae]|ni)", singular, re.IGNORECASE)
    return f"an {singular}" if starts_with_vowel else f"a {singular}"
