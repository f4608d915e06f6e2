"""Finds a class or property from the name that a user gives it."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Sequence

from kgmotif.data.terms import local_name
from kgmotif.data.vocabulary import Vocabulary
from kgmotif.errors import UnknownIdError, quoted, unknown_name

BACKWARDS = "^"
"""Before the name of a property, it says that the property is read from its object."""

# In a name, these would mark a prefix, an IRI, a path or a value.
_MARKS = re.compile("[:</=^]")

log = logging.getLogger(__name__)


def find_term(
    kind: str,
    name: str,
    terms: Sequence[str],
    vocabulary: Vocabulary,
    lesser: Collection[str] = (),
) -> str:
    """The one of `terms` that a name means.

    By IRI or id, prefixed name, local name or label; in any letter case if that is clear. The
    `lesser` terms give way to a namesake.
    """
    if name in terms:
        alike = [t for t in terms if t != name and local_name(t).casefold() == name.casefold()]
        if alike:
            log.warning(f"Taking the {kind} {name!r}, not {quoted(alike, 'or')}.")
        return name
    if name.startswith("<") and name.endswith(">"):
        name = name[1:-1]
    expansions = vocabulary.expansions(name)
    local = [local_name(term) for term in terms]
    attempts = [(terms, [name, *expansions])]
    # A name that gives a namespace must not find a term in another.
    if not expansions and "://" not in name:
        attempts += [(local, [local_name(name)]), ([vocabulary.name_of(t) for t in terms], [name])]
    for spellings, wanted in attempts:
        for fold in (str, str.casefold):
            folded = {fold(each) for each in wanted}
            found = [t for t, spelt in zip(terms, spellings, strict=True) if fold(spelt) in folded]
            found = [term for term in found if term not in lesser] or found
            if len(found) == 1:
                return found[0]
            if found:
                choices = quoted(found, "or")
                raise UnknownIdError(f"The {kind} {name!r} could be {choices}. Name one in full.")
    readable = shortest_names(terms, vocabulary)
    for term, spelt in readable.items():
        if spelt == name:
            return term
    names = dict.fromkeys([*readable.values(), *local])
    raise unknown_name(kind, name, terms if "://" in name else names)


def shortest_names(terms: Sequence[str], vocabulary: Vocabulary) -> dict[str, str]:
    """For each term, a short name from which `find_term` leads back to it.

    That is its label, if that says more than its local name. Else it is the local name, or else a
    prefixed name. A label that would lead elsewhere too has that name after it, in brackets.
    """
    known = set(terms)
    local = Counter(map(local_name, terms))
    # All that `find_term` tries on a name, in any letter case.
    rivals: dict[str, set[str]] = {}
    for term in terms:
        for spelling in (term, local_name(term), vocabulary.name_of(term)):
            rivals.setdefault(spelling.casefold(), set()).add(term)

    def shortest(term: str) -> str:
        name = local_name(term)
        if "://" not in term:
            return term
        if local[name] == 1 and name not in known and ":" not in name:
            return name
        prefixed = sorted(
            f"{prefix}:{term.removeprefix(namespace)}"
            for prefix, namespaces in vocabulary.prefixes.items()
            for namespace in namespaces
        )
        return next((n for n in prefixed if known & {n, *vocabulary.expansions(n)} == {term}), term)

    def readable(term: str) -> str:
        label = vocabulary.name_of(term)
        if _letters(label) == _letters(local_name(term)):
            return shortest(term)
        is_clear = rivals[label.casefold()] == {term} and not _MARKS.search(label)
        return label if is_clear else f"{label} ({shortest(term)})"

    return {term: readable(term) for term in terms}


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
