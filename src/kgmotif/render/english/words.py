"""The name of a class or property as words."""

import re
from functools import lru_cache
from urllib.parse import unquote

from kgmotif.data.terms import local_name

PREPOSITIONS = frozenset(
    re.split(
        r"\s+",
        """about above across after against along among around as at before behind below beside
        between by during for from in inside into near of on onto outside over than through to
        toward towards under upon via with within without""",
    )
)

# The two-letter words that are not a part of an abbreviation such as "PhD".
_SHORT_WORDS = re.compile(r"A[nst]|B[ey]|Co|[DGNST]o|I[dfnst]|[HMW]e|My|O[fnr]|U[ps]")
# CIDOC CRM and its kin number their terms: "P14_carried_out_by".
_CODE = re.compile(r"^[A-Z]{1,3}\d+(?:\.\d+)?[a-z]?[_ ]+(?=[A-Za-z])")
# Freebase's "/people/person/nationality", or its other spelling "people.person.nationality".
_PATH = re.compile(r"(?:/\w+){2,}(?:\.(?:/\w+){2,})?|[a-z]\w+(?:\.[a-z]\w+){2,}")
_ACRONYMS = {"dna", "gdp", "gni", "html", "id", "iri", "mpaa", "rna", "tv", "uri", "url"}
_LONGEST_ACRONYM = 4


@lru_cache(maxsize=4096)
def words_of(term: str, label: str | None = None) -> str:
    """A class or property in words: its label, or else the end of its id.

    >>> words_of("http://example.org/directedBy"), words_of("P14_carried_out_by")
    ('directed by', 'carried out by')
    >>> words_of("PhDStudent"), words_of("ACTED_IN"), words_of("/tv/tv_program/country_of_origin")
    ('PhD student', 'acted in', 'country of origin')
    """
    name = unquote(local_name(term))
    if label and label != name and _is_written_for_people(label, name):
        return " ".join(label.split())
    if _PATH.fullmatch(label or name):
        # Freebase spells "spouse(s)" as "spouse_s".
        return _as_words(re.sub("_s$", "s", re.split(r"[/.]", label or name)[-1]))
    return _as_words(_CODE.sub("", label or name)) or term


def context_of(term: str) -> str:
    """The first step of a path of two, if the last, which gives the words, does not say it.

    >>> context_of("/people/person/places_lived./people/place_lived/location")
    'places lived'
    """
    first, dot, _ = term.partition("./")
    if not (dot and _PATH.fullmatch(term)):
        return ""
    context = words_of(first)
    said = {word.removesuffix("s") for word in words_of(term).split()}
    return "" if {word.removesuffix("s") for word in context.split()} <= said else context


def _is_written_for_people(label: str, name: str) -> bool:
    """Whether a label's capitals mean something, as where ids are codes like Wikidata's."""
    is_code = not re.search("[a-z]{3}", name)
    is_text = " " in label or label.islower()
    return is_code and is_text and not label.istitle() and not _CODE.match(label)


def _as_words(name: str) -> str:
    if name.isupper() and ("_" in name or (name.isalpha() and len(name) > _LONGEST_ACRONYM)):
        name = name.lower()
    if re.fullmatch(r"[a-z]+(-[a-z]{2,})+", name) and not re.match("(co|non|sub|re|ex)-", name):
        name = name.replace("-", " ")
    words = [word for part in name.replace("_", " ").split() for word in _camel_words(part)]
    return " ".join(map(_in_its_case, words))


def _camel_words(text: str) -> list[str]:
    """Text cut at its capitals, but not within "PhD", "MSc", "URLs" or "mRNA"."""
    words: list[str] = []
    for piece in _cut_at_capitals(text):
        if words and _are_one_word(words[-1], piece):
            words[-1] += piece
        else:
            words.append(piece)
    return words


def _cut_at_capitals(text: str) -> list[str]:
    # A letter's case as "A" or "a" lets one expression serve every alphabet.
    cases = "".join("A" if c.isupper() else "a" if c.islower() else c for c in text)
    cuts = [found.start() for found in re.finditer(r"(?<=a)A|(?<=[A\d])A(?=a)", cases)]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def _are_one_word(before: str, after: str) -> bool:
    def is_stub(piece: str) -> bool:
        return len(piece) == 2 and piece.istitle() and not _SHORT_WORDS.fullmatch(piece)

    is_prefix = len(before) == 1 and before.islower() and before != "a"
    ends_in_capital = is_stub(before) and len(after) == 1
    return is_prefix or ends_in_capital or (before.isupper() and is_stub(after))


def _in_its_case(word: str) -> str:
    """A word in lower case, unless it is an abbreviation or a lone letter, as in "vitamin C"."""
    if word.lower() in _ACRONYMS:
        return word.upper()
    parts = [part[1:] for part in word.split("-")]
    has_inner_capital = any(part != part.lower() for part in parts)
    is_letter = len(word) == 1 and word != "A"
    return word if has_inner_capital or is_letter else word.lower()
