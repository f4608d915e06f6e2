"""The shapes of the answers, for the OpenAPI schema.

They are written apart from the library's classes, which know nothing of Pydantic. A test fails if
an answer gains a field that is missing here.
"""

from typing import Literal

from pydantic import BaseModel, Field

from kgmotif.explain.results import NoteKind
from kgmotif.models.contributions import ReasonKind


class Node(BaseModel):
    term: str = Field(description="The node's id or IRI, or its class when abstract.")
    label: str
    abstract: bool


class Edge(BaseModel):
    source: int = Field(description="An index into `nodes`, as is `target`.")
    predicate: str
    target: int


class Pattern(BaseModel):
    text: str
    count: int = Field(description="How many of the user's items match it.")
    support: float
    nodes: list[Node]
    edges: list[Edge]
    sparql: str
    catalogue_share: float


class ProfilePattern(Pattern):
    user: str | None
    evidence: list[str]
    weight: float | None = None


class Reason(BaseModel):
    kind: ReasonKind
    text: str
    contribution: float
    evidence: list[str] = Field(description="The user's items that it speaks of.")
    pattern: Pattern | None = None


class Recommendation(BaseModel):
    """The contributions of the reasons add up to the score."""

    user: str | None
    item: str
    rank: int
    score: float
    label: str
    reasons: list[Reason]


class Note(BaseModel):
    """Something that keeps an item off the list."""

    kind: NoteKind
    text: str
    filter: str | None = None
    gap: float | None = None
    item: str | None = None
    weight: float | None = None
    pattern: Pattern | None = None


class Explanation(Recommendation):
    rank: int | None = Field(description="Null if the item is seen or filtered out.")  # type: ignore[assignment]
    notes: list[Note] = []


class Score(BaseModel):
    """A rater adds `expected`, `predicted` and perhaps the probability of each level, as `p_4`."""

    user: str | None
    item: str
    score: float
    expected: float | None = None
    predicted: float | None = None


class SharedFact(BaseModel):
    name: str
    text: str
    subject: str
    predicate: str
    object: str


class SimilarItem(BaseModel):
    item: str
    rank: int
    score: float
    label: str
    text: str
    facts: list[SharedFact]


class FoundItem(BaseModel):
    item: str
    label: str
    users: int = Field(description="How many had chosen it when the model was fitted.")


class FoundUser(BaseModel):
    user: str


class PastEvent(BaseModel):
    user: str
    item: str
    rating: float | None = None
    timestamp: float | None = Field(None, description="Seconds since 1970.")
    id: str | None = None


class Health(BaseModel):
    status: Literal["ok"]
    model: str
    predicts_ratings: bool
    items: int
    loaded_at: float = Field(description="When the model was taken up, in seconds since 1970.")
    model_error: str | None = Field(description="Why a changed model file was not taken up.")


class EventsReceipt(BaseModel):
    added: int
    retries: int = Field(description="Events whose id was seen before.")
    unknown_items: list[str] = Field(description="Their events count once they are posted.")


class ItemsReceipt(BaseModel):
    items: int
    new_properties: list[str] = Field(description="Only a later fit gives these any weight.")
    new_nodes: list[str] = Field(description="The values that the fitted graph does not have.")


class Problem(BaseModel):
    detail: str = Field(description="The cause and, where there is one, the fix.")
