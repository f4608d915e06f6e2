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


class Relation(NamedTuple):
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
    """
    >>> words_of("http://example.org/directedBy"), words_of("P14_carried_out_by")
    ('directed by', 'carried out by')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", _CODE.sub("", local_name(name)))
    words = [word if word[1:].isupper() else word.lower() for word in spaced.split()]
    return " ".join(words) or name


@lru_cache(maxsize=4096)
def relation_of(property_name: str) -> Relation:
    words = words_of(property_name)
    owned = re.sub(r"^ha[sd] (an? )?", "", words)
    if owned != words and not _PREPOSITION.search(owned):
        return Relation(owned, f"with {owned}", "", denied=f"without {owned}")
    words = re.sub(r"^(is|was) ", "", owned)
    if verb := _VERB.match(words):
        return Relation(None, f"{verb[1].removesuffix('e')}ing{words[verb.end() :]}", words)
    if _ACTIVE.match(words):
        return Relation(None, f"that {words}", words)
    if re.fullmatch(r"\w{2,}[^e]ed", words):
        return Relation(None, words, words)
    if _PREPOSITION.search(words) or (
        re.fullmatch(r"\w+ing", words) and not _NOUN_IN_ING.fullmatch(words)
    ):
        return Relation(None, words, f"is {words}")
    if parts := _PREPOSITION_FIRST.fullmatch(words):
        return Relation(parts[2], words, "", parts[1])
    return Relation(words, f"with {words}", "")


@lru_cache(maxsize=4096)
def noun_of(class_name: str) -> str:
    """A class that is named after a property, such as `directed_by`, may offer no noun."""
    words = words_of(class_name)
    return "thing" if _PREPOSITION.search(words) else words.removeprefix("has ")


def counted(number: int, singular: str, several: str, *, further: bool = False) -> str:
    """
    >>> counted(1, "atom", "atoms"), counted(2, "atom", "atoms", further=True)
    ('an atom', '2 other atoms')
    """
    if number > 1:
        return f"{number} {'other ' * further}{several}"
    vowel = re.match(r"[aeio]|u(?!s[ae]|ni)", singular, re.IGNORECASE)
    return f"{'another' if further else 'an' if vowel else 'a'} {singular}"
