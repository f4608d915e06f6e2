"""The properties that reading made of qualifiers, as a query must spell them for the source."""

from collections.abc import Callable

from kgmotif.data.vocabulary import Vocabulary
from kgmotif.io.triples.qualifiers import OBJECT, REIFIES, SUBJECT
from kgmotif.io.triples.wikibase import DEPRECATED, MAIN_VALUE, QUALIFIER, RANK, WikibaseProperty


def goes_through_statement(name: str, vocabulary: Vocabulary) -> bool:
    """Whether a property's facts are more than plain triples of an RDF source."""
    if name in vocabulary.qualifiers:
        return bool(vocabulary.qualifiers[name][2])
    parts = WikibaseProperty.of(name)
    return vocabulary.from_rdf and parts is not None and parts.kind == QUALIFIER


def statement_pattern(
    subject: str, name: str, object_: str, vocabulary: Vocabulary, variable: Callable[[], str]
) -> str:
    """The pattern of one fact of such a property. `variable` gives a new variable."""
    if name not in vocabulary.qualifiers:
        return f"{subject} <{name}> {object_} . {_is_not_deprecated(subject)}"
    base, part, link = vocabulary.qualifiers[name]
    statement = {SUBJECT: object_, OBJECT: subject}.get(part) or variable()
    owner = variable() if part == OBJECT else subject
    qualifier = "" if part in (SUBJECT, OBJECT) else f"{statement} <{part}> {object_} . "
    if link == REIFIES:
        value = object_ if part == OBJECT else variable()
        return f"{qualifier}{statement} <{REIFIES}> <<( {owner} <{base}> {value} )>> ."
    if part == OBJECT:
        claim = WikibaseProperty.of(link)
        assert claim is not None
        qualifier = f"{statement} <{claim.iri(MAIN_VALUE)}> {object_} . "
    return f"{owner} <{link}> {statement} . {qualifier}{_is_not_deprecated(statement)}"


def _is_not_deprecated(statement: str) -> str:
    return f"FILTER NOT EXISTS {{ {statement} <{RANK}> <{DEPRECATED}> }}"
