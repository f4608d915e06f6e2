"""The shape of each output, declared once.

The `to_dict` methods are typed by these, `polars_type` gives the columns of tables from them, and
the HTTP API lists them in its OpenAPI schema. To add a field, add it here and where it is filled.
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, NotRequired, get_args, get_origin, get_type_hints

import polars as pl

# Before Python 3.12, Pydantic reads only this `TypedDict`.
from typing_extensions import TypedDict, is_typeddict

ReasonKind = Literal["pattern", "history", "repeat", "trend", "prior", "rest"]
Horizon = Literal["next", "later"]
Seen = Literal["exclude", "allow", "only"]
Unknown = Literal["error", "skip", "visitor"]
NoteKind = Literal["retired", "filter", "gap", "lacks"]


@dataclass(frozen=True)
class Described:
    """A field's description in the OpenAPI schema. It spares commands the import of Pydantic."""

    text: str

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return handler(schema) | {"description": self.text}


class NodeDict(TypedDict):
    """A node of a pattern."""

    term: Annotated[str, Described("The node's id or IRI, or its class when abstract.")]
    label: str
    abstract: bool


class EdgeDict(TypedDict):
    """An edge of a pattern."""

    source: Annotated[int, Described("An index into `nodes`, as is `target`.")]
    predicate: str
    target: int


class SubgraphDict(TypedDict):
    """What every pattern has."""

    text: str
    count: Annotated[int, Described("How many of the user's items match it.")]
    support: float
    nodes: list[NodeDict]
    edges: list[EdgeDict]
    sparql: str


class ShapeDict(TypedDict):
    """The fields of a pattern that do not depend on where it was counted."""

    nodes: list[NodeDict]
    edges: list[EdgeDict]
    sparql: str


class LiftDict(TypedDict, total=False):
    """What the subgraph miner adds to a pattern."""

    lift: float
    has_start: bool
    label: str
    confidence: float
    p_value: float
    adjusted_p_value: float


class MinedPatternDict(SubgraphDict, LiftDict):
    """A pattern of the subgraph miner. Its `count` is of units."""


class PatternDict(SubgraphDict):
    """A pattern in a user's items."""

    catalogue_share: float


class ProfilePatternDict(PatternDict):
    """A pattern of a profile, with the items that match it, and its weight if it has one."""

    user: str | None
    evidence: list[str]
    weight: NotRequired[float]


class PartsDict(TypedDict):
    """What the past items under a pattern add. The two add up to the reason's contribution."""

    match: Annotated[float, Described("Through the features that they share with the item.")]
    history: Annotated[float, Described("Through what people choose together.")]


class ReasonDict(TypedDict):
    """One part of a score."""

    kind: ReasonKind
    text: str
    contribution: float
    evidence: Annotated[list[str], Described("The user's items that it speaks of.")]
    pattern: NotRequired[PatternDict]
    parts: NotRequired[PartsDict]


class _ExplainedItem(TypedDict):
    user: str | None
    item: str
    score: float
    label: str
    reasons: list[ReasonDict]


class RecommendationDict(_ExplainedItem):
    """An item of a user's list. The contributions of the reasons add up to the score."""

    rank: int


class AudienceMemberDict(RecommendationDict):
    """A user in the audience of an item, whose `rank` is among the users."""

    probability: Annotated[
        float | None, Described("That this is the item they choose. Null from a rater.")
    ]


class NoteDict(TypedDict):
    """Something that keeps an item off the list."""

    kind: NoteKind
    text: str
    filter: NotRequired[str]
    gap: NotRequired[float]
    item: NotRequired[str]
    weight: NotRequired[float]
    pattern: NotRequired[PatternDict]


class ExplanationDict(_ExplainedItem):
    """Why an item has its score, and what keeps it off the list."""

    rank: Annotated[int | None, Described("Null if the item is seen or filtered out.")]
    notes: NotRequired[list[NoteDict]]


class ScoreDict(TypedDict):
    """A user's score for an item.

    A rater adds `expected`, `predicted` and perhaps the probability of each level, as `p_4`.
    """

    user: str | None
    item: str
    score: float
    expected: NotRequired[float]
    predicted: NotRequired[float]


class SharedFactDict(TypedDict):
    """A fact that two items both have."""

    name: str
    text: str
    subject: str
    predicate: str
    object: str


class SimilarItemDict(TypedDict):
    """An item that is like another."""

    item: str
    rank: int
    score: float
    label: str
    text: str
    facts: list[SharedFactDict]


class FoundItemDict(TypedDict):
    """An item that a search has found."""

    item: str
    label: str
    users: Annotated[int, Described("How many had chosen it when the model was fitted.")]


class FoundFactDict(TypedDict):
    """A fact that a search has found, such as a genre or a person in a role."""

    property: str
    value: str
    items: Annotated[int, Described("How many items have it.")]
    filter: Annotated[str, Described("Its name in `require`, `exclude`, `mute` and `boost`.")]


class PropertyDict(TypedDict):
    """A property that items have."""

    property: str
    values: Annotated[int, Described("How many distinct values they have of it.")]


class PastEventDict(TypedDict):
    """An event of a user's history."""

    user: str
    item: str
    event: NotRequired[Annotated[str, Described("Its type, such as view, purchase or return.")]]
    order: NotRequired[str]
    quantity: NotRequired[float]
    rating: NotRequired[float]
    timestamp: NotRequired[Annotated[float, Described("Seconds since 1970.")]]
    id: NotRequired[str]


class EventsReceiptDict(TypedDict):
    """What became of posted events."""

    added: int
    retries: Annotated[int, Described("Events whose id was seen before.")]
    skipped: NotRequired[Annotated[int, Described("Those that are no events, like impressions.")]]
    unknown_items: Annotated[list[str], Described("Their events count once they are posted.")]


class ItemsReceiptDict(TypedDict):
    """What was new in posted items."""

    items: int
    new_properties: Annotated[list[str], Described("Only a later fit gives these any weight.")]
    new_nodes: Annotated[list[str], Described("The values that the fitted graph does not have.")]


def polars_type(annotation: Any) -> pl.DataType:
    """The type of a Polars column that holds such values. A key that is left out becomes null.

    >>> polars_type(list[EdgeDict])
    List(Struct({'source': Int64, 'predicate': String, 'target': Int64}))
    """
    if is_typeddict(annotation):
        return pl.Struct(polars_schema(annotation))
    if get_origin(annotation) is list:
        [element] = get_args(annotation)
        return pl.List(polars_type(element))
    if get_origin(annotation) is Literal:
        return pl.String()
    return pl.Series(dtype=annotation).dtype


def polars_schema(shape: type) -> pl.Schema:
    """The columns of a table with a row for each dictionary of this shape."""
    return pl.Schema({name: polars_type(kind) for name, kind in get_type_hints(shape).items()})
