"""How a property reads in each direction, guessed from the grammar of its name.

| the name is         | such as     | from the subject      | from the object         |
|---------------------|-------------|-----------------------|-------------------------|
| the object's noun   | has part    | with part X           | that are parts of X     |
| the subject's noun  | member of   | that are members of X | with member X           |
| a verb              | publishes   | publishing X          | published by X          |
| a verb in the past  | died in     | that died in X        | that X died in          |
| a passive           | written by  | written by X          | that wrote X            |
| a state             | similar to  | similar to X          | that X is similar to    |
"""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from kgmotif.render.english import verbs
from kgmotif.render.english.frames import ClauseFrame
from kgmotif.render.english.inflection import counted, plural_noun, singular_noun
from kgmotif.render.english.words import PREPOSITIONS

Objects = Literal["quantities", "names", "things"]
"""What a property leads to: numbers or dates, nodes without facts, or nodes with some."""

_PARTICLES = PREPOSITIONS | {"out", "up", "off", "down"}
_ARTICLES = ("a", "an", "the")
_MODALS = ("can", "may", "must", "should")
_ADVERB = re.compile(r"\w{3,}ly|also")
_WHOSE = re.compile(r"(.+?) ((?:is|was) .+)")
_IN_FULL = {
    "alumni of": "alumnus of",
    "also see": "see-also link",
    "see also": "see-also link",
    "friends with": "is friends with",
    "isa": "kind of",
    "is a": "kind of",
    "born": "born in",
    "was born": "was born in",
    "broader": "broader concept",
    "narrower": "narrower concept",
    "related": "related to",
    "same as": "is the same as",
}
_GERUND = re.compile(
    r"(adjoin|border|concern|contain|cost|depict|featur|follow|includ|involv|regard|starr|us|weigh)"
    r"ing"
)
_ADJECTIVE = re.compile(
    r"\w*(able|aware|ful|ous)|active|afraid|different|east|free|independent|north|present|similar"
    r"|south|valid|west"
)


class PropertyWording(NamedTuple):
    """How a property reads.

    Attributes:
        forward: From its subject.
        backward: From its object, in the most natural words.
        literal: From its object, in words that no inverse property would have.
        if_true: What to say of a subject whose value is true, for a name such as "has rings".
        if_false: The same for false.
    """

    forward: ClauseFrame
    backward: ClauseFrame
    literal: ClauseFrame
    if_true: ClauseFrame | None = None
    if_false: ClauseFrame | None = None


@lru_cache(maxsize=4096)
def wording_of(name: str, objects: Objects = "names") -> PropertyWording:
    """How a property with these words reads.

    >>> wording = wording_of("publishes")
    >>> wording.forward.attribute("Emma"), wording.backward.attribute("Penguin")
    ('publishing Emma', 'published by Penguin')
    """
    words = _IN_FULL.get(name, name).split() or [name]
    first, *rest = words
    if first in ("has", "have", "had") and rest:
        return _after_has(rest)
    if first in ("is", "are", "was", "were") and rest:
        return _after_be(rest, "was" if first.startswith("w") else "is")
    if first in _MODALS and rest:
        return _active(first, first, None, rest)
    if objects == "quantities" and not rest:
        return _state(words, "was") if verbs.is_participle(first) else _noun(name)
    if found := _WHOSE.fullmatch(name):
        return _whose(found[1], found[2])
    adverb = f"{first} " if rest and _ADVERB.fullmatch(first) else ""
    if adverb:
        first, *rest = rest
    is_before_particle = bool(rest) and rest[-1] in _PARTICLES
    if verb := verbs.present_verb(first, rest[0] if is_before_particle else ""):
        forms = verbs.Verb._make(adverb + form for form in verb)
        return _active(forms.present, forms.base, forms.participle, rest, forms.gerund)
    if _is_active_past(first, rest, objects):
        return _past(adverb + first, rest)
    return _without_verb(words, None)


def _after_has(words: list[str]) -> PropertyWording:
    first, *rest = words
    verb = verbs.verb_of_participle(first)
    past = verb.past if verb else first
    if verbs.is_participle(first) and (not rest or past == "won" or rest[-1] in _PARTICLES):
        return _past(past, rest)
    if words[-1] in _PARTICLES:
        return _active("has", "have", None, words, "with")
    noun = " ".join(rest if first in _ARTICLES and rest else words)
    return _noun(noun)._replace(
        if_true=ClauseFrame(f"has {noun}", f"have {noun}", f"with {noun}"),
        if_false=ClauseFrame(f"has no {noun}", f"have no {noun}", f"without {noun}"),
    )


def _after_be(words: list[str], be: str) -> PropertyWording:
    if any(word in _PARTICLES for word in words):
        return _without_verb(words, be)
    text = " ".join(words)
    # "is open" is mostly a flag. Any other value needs the verb: "with is open sometimes" is not.
    wording = _state(words, be)
    return wording._replace(
        forward=wording.forward if verbs.is_participle(words[-1]) else _noun(text).forward,
        if_true=ClauseFrame(f"is {text}", f"are {text}"),
        if_false=ClauseFrame(f"is not {text}", f"are not {text}"),
    )


def _is_active_past(first: str, rest: list[str], objects: Objects) -> bool:
    if not verbs.is_past(first) or "by" in rest:
        return False
    if not verbs.is_participle(first):
        return True
    if not rest:
        return objects == "things" or first not in verbs.DESCRIBING
    if rest[0] in _PARTICLES:
        return first in verbs.INTRANSITIVE
    return rest[0] in _ARTICLES or first in verbs.TAKES_A_NOUN


def _without_verb(words: list[str], be: str | None) -> PropertyWording:
    """The wording of a noun, a passive or a state. `be` is the form of "be" that came before."""
    first, *rest = words
    last = words[-1]
    if last == "by" and any(map(verbs.is_participle, words)):
        return _passive(words, be)
    if not be and _is_noun_and_preposition(words):
        return _active("has", "have", None, words, "with")
    is_verbal = verbs.is_participle(first) and (not rest or rest[0] in _PARTICLES)
    if last == "of" and rest and not (is_verbal or _ADJECTIVE.fullmatch(words[-2])):
        return _subjects_noun(" ".join(words[1:-1] if first in _ARTICLES else words[:-1]) or first)
    if words[:2] == ["member", "of"]:
        # "Member of political party" says what both ends are.
        role = " ".join(words[2:])
        literal = ClauseFrame.inverted(f"is a member of as {role}")
        return PropertyWording(_being(first)._replace(role=role), literal, literal)
    is_adjective = rest and rest[0] in PREPOSITIONS - {"of"} and _ADJECTIVE.fullmatch(first)
    has_preposition = last in PREPOSITIONS or first in PREPOSITIONS
    if be or is_verbal or is_adjective or has_preposition or _GERUND.fullmatch(first):
        return _state(words, be or ("was" if first == "born" else "is"))
    return _noun(" ".join(words))


def _is_noun_and_preposition(words: list[str]) -> bool:
    """Whether a name is like "story by", "countries spoken in" or "doctoral degree from"."""
    *before, last = words
    if not before or last not in PREPOSITIONS - {"of"} or _ADJECTIVE.fullmatch(before[0]):
        return False
    is_plural = singular_noun(before[0]) != before[0]
    is_compound = len(before) > 1 and not any(
        verbs.is_participle(word) or _ADVERB.fullmatch(word) or word in _PARTICLES
        for word in before
    )
    return last == "by" or is_plural or is_compound


def _noun(noun: str) -> PropertyWording:
    """For a name that says what the object is to the subject."""
    literal = ClauseFrame.inverted(f"has as {noun}")
    # "Are awards received of X" is no English, and "by X" would be false of "place founded".
    ends_in_verb = " " in noun and verbs.is_participle(noun.split()[-1])
    return PropertyWording(_having(noun), literal if ends_in_verb else _being(noun), literal)


def _whose(noun: str, statement: str) -> PropertyWording:
    """For a name that speaks of a part of the subject, such as "end is qualified by"."""
    clause = f"whose {noun} {statement} {{}}"
    forward = ClauseFrame(f"is one {clause}", f"are ones {clause}", clause)
    backward = ClauseFrame.inverted(statement, f"the {noun} of {{}}")
    return PropertyWording(forward, backward, backward)


def _subjects_noun(noun: str) -> PropertyWording:
    """For a name that says what the subject is to the object."""
    forward = _being(noun)
    literal = ClauseFrame.inverted(forward.singular.removesuffix(" {}"))
    return PropertyWording(forward, _having(noun), literal)


def _having(noun: str) -> ClauseFrame:
    return ClauseFrame("has {}", "have {}", "with {}", noun)


def _being(noun: str) -> ClauseFrame:
    if noun == "part":
        return ClauseFrame("is part of {}", "are part of {}")
    one = counted(1, singular_noun(noun), noun)
    return ClauseFrame(f"is {one} of {{}}", f"are {plural_noun(noun)} of {{}}")


def _past(past: str, rest: list[str]) -> PropertyWording:
    return _active(past, past, verbs.participle_of_past(past), rest)


def _active(
    singular: str, plural: str, participle: str | None, rest: list[str], gerund: str | None = None
) -> PropertyWording:
    """For a verb with these forms, and the words that follow it."""
    # A modal's own verb goes with it: "should have duration".
    n_fixed = 1 if singular in _MODALS else 0
    link, role = _link_and_role(rest[n_fixed:])
    link = rest[:n_fixed] + link

    def said(verb: str) -> str:
        return " ".join([verb, *link])

    modifier = f"{said(gerund)} {{}}" if gerund else None
    forward = ClauseFrame(f"{said(singular)} {{}}", f"{said(plural)} {{}}", modifier, role)
    as_role = f" as {role}" if role else ""
    literal = ClauseFrame.inverted(said(singular) + as_role)
    if link or not participle:
        return PropertyWording(forward, literal, literal)
    be = "was" if singular == plural else "is"
    return PropertyWording(forward, _with_be(f"{participle}{as_role} by", be), literal)


def _passive(words: list[str], be: str | None) -> PropertyWording:
    """For a name such as "directed by" or "carried out by"."""
    wording = _state(words, be or "is")
    place = max(index for index, word in enumerate(words) if verbs.is_participle(word))
    if not set(words[place + 1 : -1]) <= _PARTICLES or "is" in words or "was" in words:
        return wording
    verb = verbs.verb_of_participle(words[place])
    if verb and be != "was" and (be or verb.base in verbs.LASTING):
        forms = [verb.present, verb.base]
    elif verb or (be != "is" and verbs.is_past(words[place])):
        forms = [verb.past if verb else words[place]] * 2
    else:
        return wording
    singular, plural = (" ".join([*words[:place], form, *words[place + 1 : -1]]) for form in forms)
    return wording._replace(backward=ClauseFrame(f"{singular} {{}}", f"{plural} {{}}"))


def _state(words: list[str], be: str) -> PropertyWording:
    """For a name that follows "is" or "was"."""
    link, role = _link_and_role(words[1:])
    text = " ".join([words[0], *link])
    literal = ClauseFrame.inverted(f"{be} {text} as {role}" if role else f"{be} {text}")
    backward = literal
    if role and text in PREPOSITIONS:
        backward = _being(role)
    elif text == "starring":
        backward = _with_be("starring in", be)
    return PropertyWording(_with_be(text, be)._replace(role=role), backward, literal)


def _with_be(text: str, be: str) -> ClauseFrame:
    plural = "were" if be == "was" else "are"
    return ClauseFrame(f"{be} {text} {{}}", f"{plural} {text} {{}}", f"{text} {{}}")


def _link_and_role(words: list[str]) -> tuple[list[str], str | None]:
    """The words after a verb, as those that lead to the object and the object's own noun.

    >>> _link_and_role(["at", "project"]), _link_and_role(["border", "with"])
    ((['at'], 'project'), (['border', 'with'], None))
    """
    if not words or words[-1] in _PARTICLES:
        return words, None
    n_leading = next(place for place, word in enumerate(words) if word not in _PARTICLES)
    role = re.sub(r"^(an?|the) ", "", " ".join(words[n_leading:]))
    return words[:n_leading], role
