"""The verbs that name properties, and their forms.

A name alone cannot tell the verb "publishes" from the noun "genres". So a word counts as a verb if
it is listed here or ends as only verbs do. Words that are mostly nouns in the names of properties,
such as "tracks" and "reviews", are left out.
"""

import re
from functools import lru_cache
from typing import NamedTuple


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_REGULAR = _words("""
    accept accompany achieve acquire activate adapt add adjoin administer admire adopt advise affect
    aggregate allow alleviate analyse analyze annotate appear apply approve assess assign assist
    associate attack attend augment belong block border calculate carry cause celebrate chair cite
    coach collaborate collect combine communicate compete compile complement complete complicate
    compose comprise compute concern conduct confirm conform connect consist constitute consume
    contain continue contradict contribute control convert cooperate coordinate correspond cover
    create cross cure decrease define deliver demonstrate denote depend depict derive describe
    design destroy detect determine develop diagnose direct disagree discover discuss dislike
    display disrupt distribute document donate downregulate edit educate employ enable enclose
    encode endorse enjoy enrol establish evaluate examine exceed exclude execute exhibit explain
    export express extend feature finance follow found fund generate govern handle hate help hire
    host identify illustrate implement imply import improve include incorporate increase indicate
    induce infect influence inherit inhibit inspire instantiate interact interpret introduce invent
    investigate invoke involve join kill launch like love maintain manage manifest manufacture marry
    measure mention mentor monitor motivate narrate need observe occupy occur offer operate oppose
    originate overlap own paint palliate participate perform permit play possess practice precede
    predict prefer prepare present prescribe prevent produce promote propose protect provide publish
    qualify quote reach receive recommend reduce refer regulate reject relate remove replace
    represent require resemble reside satisfy serve share solve sponsor study succeed suggest
    supersede supervise supply support surround target touch train translate transmit treat trigger
    trust upregulate use validate visit want watch work yield
""")
# The base, the past and the past participle.
_IRREGULAR = """
    become became become; begin began begun; bind bound bound; bring brought brought
    build built built; buy bought bought; choose chose chosen; come came come; deal dealt dealt
    draw drew drawn; drink drank drunk; drive drove driven; eat ate eaten; fall fell fallen
    feed fed fed; fight fought fought; fly flew flown; foresee foresaw foreseen; give gave given
    go went gone; grow grew grown; hold held held; keep kept kept; know knew known; lead led led
    lose lost lost; make made made; meet met met; oversee oversaw overseen; pay paid paid
    read read read; ride rode ridden; run ran run; see saw seen; sell sold sold; send sent sent
    show showed shown; sing sang sung; speak spoke spoken; take took taken; teach taught taught
    understand understood understood; wear wore worn; win won won; write wrote written
"""
_ENDING_OF_A_VERB = re.compile(r"\w{3,}([iy]ze|ify|[ai]lise|[ao]nise|[ao]rise|ulate|lish)")
_AFTER_VERBS = _words("against as for from into on to upon with")
_BEFORE_PREPOSITIONS = _words("act die end flow lie live result star start stop talk travel")
_PLAIN_BEFORE_PREPOSITIONS = _words("""
    appear apply belong collaborate compete conform consist contribute cooperate depend interact
    live participate refer relate reside
""")
_DOUBLES_ITS_END = re.compile(
    r"[^aeiou]*[aeiou][bdgmnprt]|[\w-]*(begin|control|enrol|(?<!li)mit|occur|overlap|[ens]fer)"
)
_NO_PARTICIPLE = re.compile(r"\w?\wed|\w*(eed|hundred|infrared|embed)")
_OTHER_PARTICIPLES = _words("born shot")

INTRANSITIVE = _words("""
    acted appeared arrived belonged collaborated competed contributed died emigrated fought
    graduated happened lived moved occured occurred originated participated performed played resided
    resulted retired served starred studied voted won worked
""")
"""Past forms that are active before a preposition: "died in", unlike "located in"."""

TAKES_A_NOUN = _words("""
    attended created included performed played received took used visited won wrote
""")
"""Past forms that are verbs before a noun: "used object", unlike "related work"."""

DESCRIBING = _words("""
    aged called certified classified colored coloured dated discontinued graded labeled labelled
    named priced ranked rated released sized tagged titled verified
""")
"""Past forms that are passive before a name: "rated PG", unlike "directed Fargo"."""

LASTING = _words("""
    border cause contain control cover employ follow govern hold include inhibit maintain manage
    operate own possess practice precede regulate represent require supervise support surround use
""")
"""Verbs of states: whoever a thing is "owned by" owns it now."""


class Verb(NamedTuple):
    """The forms of a verb: "write", "writes", "writing", "wrote" and "written"."""

    base: str
    present: str
    gerund: str
    past: str
    participle: str


def regular_verb(base: str) -> Verb:
    """A verb's forms, by the rules of spelling.

    >>> regular_verb("occur")
    Verb(base='occur', present='occurs', gerund='occurring', past='occurred', participle='occurred')
    """
    if re.search(r"[^aeiou]y$", base):
        return Verb(base, base[:-1] + "ies", base + "ing", base[:-1] + "ied", base[:-1] + "ied")
    present = base + "es" if re.search(r"(s|x|z|ch|sh|o)$", base) else base + "s"
    stem = base + base[-1] if _DOUBLES_ITS_END.fullmatch(base) else base.removesuffix("e")
    gerund = base + "ing" if base.endswith("ee") else re.sub("i$", "y", stem) + "ing"
    return Verb(base, present, gerund, stem + "ed", stem + "ed")


def _listed_verbs() -> list[Verb]:
    verbs = [regular_verb(base) for base in sorted(_REGULAR)]
    for forms in re.split(r"[;\n]", _IRREGULAR.strip()):
        base, past, participle = forms.split()
        verbs.append(regular_verb(base)._replace(past=past, participle=participle))
    return verbs


_VERBS = _listed_verbs()
_BY_PRESENT = {verb.present: verb for verb in _VERBS}
_BY_PARTICIPLE = {verb.participle: verb for verb in _VERBS}
_BY_PAST = {verb.past: verb for verb in _VERBS if verb.past != verb.base}


@lru_cache(maxsize=4096)
def present_verb(word: str, preposition: str = "") -> Verb | None:
    """The verb of a word such as "publishes". A `preposition` after it may show that it is one."""
    if word in _BY_PRESENT:
        return _BY_PRESENT[word]
    if word in _PLAIN_BEFORE_PREPOSITIONS and preposition:
        return regular_verb(word)
    if not re.search(r"\w[^siu]s$", word):
        return None
    base = re.sub(r"(?<=\w\w)ies$", "ys", word)
    base = re.sub(r"(?<=ss|ch|sh)es$|(?<=x)es$|s$", "", base)
    is_sure = preposition in _AFTER_VERBS or (bool(preposition) and base in _BEFORE_PREPOSITIONS)
    return regular_verb(base) if is_sure or _ENDING_OF_A_VERB.fullmatch(base) else None


def verb_of_participle(word: str) -> Verb | None:
    """The listed verb of a word such as "written"."""
    return _BY_PARTICIPLE.get(word)


def is_participle(word: str) -> bool:
    """Whether a word is a past participle, such as "located" or "written"."""
    if word in _BY_PARTICIPLE:
        return word != _BY_PARTICIPLE[word].base
    is_regular = word.endswith("ed") and not _NO_PARTICIPLE.fullmatch(word)
    return is_regular or word in _OTHER_PARTICIPLES


def is_past(word: str) -> bool:
    """Whether a word is in the past tense, such as "located" or "wrote"."""
    return word in _BY_PAST or word in INTRANSITIVE or (word.endswith("ed") and is_participle(word))


def participle_of_past(past: str) -> str:
    """Such as "written" for "wrote"."""
    return _BY_PAST[past].participle if past in _BY_PAST else past
