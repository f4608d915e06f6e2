"""What the routes are asked, and the limits on it."""

from typing import Annotated, Any, Generic, Self, TypeVar, cast

from pydantic import ConfigDict, Field, model_validator

from kgmotif.live.posting import history_table
from kgmotif.live.records import Choice, IdText, StrictRecord, Text
from kgmotif.live.snapshot import Snapshot
from kgmotif.recommend.options import ListOptions
from kgmotif.recommend.steering.options import DEFAULT_BOOST, MAX_BOOST, SteeringOptions
from kgmotif.recommend.unknown_ids import UnknownIds
from kgmotif.schemas import Horizon, Seen, Unknown

MAX_BATCH = 10_000
MAX_K = 1_000
MAX_HISTORY = 10_000
MAX_CANDIDATES = 100_000
MAX_CART = 1_000
MAX_NAMES = 100

K = Annotated[int, Field(ge=1, le=MAX_K, description="The length of the list.")]
# Pydantic lets half a surrogate pair through in text that has no constraint.
Term = Annotated[str, Field(min_length=1)]
_CART = "The items of an order that is being filled, in any order."
CartInQuery = Annotated[list[Text], Field(max_length=MAX_CART, description=_CART)]
CartInBody = Annotated[list[IdText] | None, Field(max_length=MAX_CART, description=_CART)]
SeenParam = Annotated[Seen, Field(description="Whether items that a user has had count.")]
HorizonParam = Annotated[
    Horizon | None,
    Field(description="The very next choice, or a coming visit. By default the history tells."),
]
Named = TypeVar("Named")


class _Part(StrictRecord):
    """A part of a pattern that an answer gave. It may come back with all its other fields."""

    model_config = ConfigDict(extra="ignore", strict=True)


class NodeTerm(_Part):
    """A node of a given pattern."""

    term: Term


class EdgeEnds(_Part):
    """An edge of a given pattern, whose ends index its nodes."""

    source: int = Field(ge=0)
    predicate: Term
    target: int = Field(ge=0)


class GivenPattern(_Part):
    """A pattern from a profile or a reason."""

    nodes: list[NodeTerm] = Field(max_length=MAX_NAMES)
    edges: list[EdgeEnds] = Field(max_length=MAX_NAMES)


def _names_field(description: str) -> Any:
    return Field([], max_length=MAX_NAMES, description=description)


class FilterParams(StrictRecord, Generic[Named]):
    """The filters of a request. `Named` is the type of what names a fact or a pattern."""

    require: list[Named] = _names_field("Rules that an item must meet, as genre=Crime or price<5.")
    exclude: list[Named] = _names_field("Rules that an item must not meet, as item=POST.")

    def steering(self) -> SteeringOptions:
        """The options that were given, as the model's verbs take them."""
        given = self.model_dump(include=set(SteeringOptions.__annotations__), exclude_defaults=True)
        return cast(SteeringOptions, given)


class SteeringParams(FilterParams[Named], Generic[Named]):
    """The filters of a request, and what changes its scores or their order."""

    horizon: HorizonParam = None
    unknown: Unknown = Field(
        "error",
        description="For an unknown id: refuse the request, skip the id, or the same but answer "
        "a new user as a visitor. The answer's headers name such ids.",
    )
    mute: list[Named] = _names_field("Patterns whose past items are to add nothing.")
    boost: list[Named] = _names_field("Patterns whose past items count boost_factor times.")
    ignore: list[IdText] = _names_field("Past items to leave out of the history and the list.")
    boost_factor: float = Field(DEFAULT_BOOST, ge=0, le=MAX_BOOST)
    diversity: float = Field(0.0, ge=0, le=1, description="How much to favour unlike items.")

    def options(self) -> Any:
        """The keywords that the verbs share, as far as the request has them.

        `unknown` gathers the ids that the verb then skips.
        """
        names = ListOptions.__optional_keys__ - {"history"}
        given = self.model_dump(include=set(names), exclude_defaults=True)
        return given | {"unknown": UnknownIds(self.unknown)}


def _whom_schema(*names: str) -> dict[str, Any]:
    """The rule that a body has at least one of these fields, and not both a user and a history."""

    def has(*fields: str) -> dict[str, Any]:
        not_null = {field: {"not": {"type": "null"}} for field in fields}
        return {"required": list(fields), "properties": not_null}

    return {"anyOf": [has(name) for name in names], "not": has("user", "history")}


class Posted(SteeringParams[Text | GivenPattern]):
    """A body that names a user or holds a history, and may steer by whole patterns."""

    model_config = ConfigDict(strict=True, json_schema_extra=_whom_schema("user", "history"))

    user: IdText | None = None
    history: (
        Annotated[list[IdText | Choice], Field(max_length=MAX_HISTORY, fail_fast=True)] | None
    ) = Field(None, description="In place of a user: item ids or entries, oldest first.")

    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        has_both = self.user is not None and self.history is not None
        if has_both or not self._has_someone():
            raise ValueError("give either a user or a history")
        return self

    def _has_someone(self) -> bool:
        return self.user is not None or self.history is not None

    def user_or_history(self, snapshot: Snapshot) -> dict[str, Any]:
        """`user` and `history`, as the model's verbs take them."""
        if self.user is not None:
            return {"user": self.user}
        entries = self.history or []
        if all(isinstance(entry, str) for entry in entries):
            return {"user": None, "history": entries}
        return {"user": None, "history": history_table(entries, snapshot)}


class PostedWithCart(Posted):
    """A body that may also hold a cart, or nothing but a cart."""

    model_config = ConfigDict(json_schema_extra=_whom_schema("user", "history", "cart"))

    cart: CartInBody = None

    def _has_someone(self) -> bool:
        return super()._has_someone() or self.cart is not None


class ListQuery(SteeringParams[Text]):
    """The query of a request for recommendations."""

    k: K = 10
    reasons: bool = True
    seen: SeenParam = "exclude"
    cart: CartInQuery = Field([])


class ListBody(PostedWithCart):
    """A request for recommendations."""

    k: K = 10
    reasons: bool = True
    seen: SeenParam = "exclude"
    candidates: Annotated[list[IdText], Field(max_length=MAX_CANDIDATES, fail_fast=True)] | None = (
        Field(None, description="The items to choose among. By default, the catalogue.")
    )


class ExplanationQuery(SteeringParams[Text]):
    """The query of a request for an explanation."""

    item: Text
    k: K = 10
    seen: SeenParam = "exclude"
    cart: CartInQuery = Field([])


class ExplanationBody(PostedWithCart):
    """A request for an explanation."""

    item: IdText
    k: K = 10
    seen: SeenParam = "exclude"


class ScoresQuery(SteeringParams[Text]):
    """The query of a request for scores."""

    item: list[Text] = Field(min_length=1, max_length=MAX_NAMES)
    cart: CartInQuery = Field([])


class ScoresBody(PostedWithCart):
    """A request for scores."""

    items: list[IdText] = Field(min_length=1, max_length=MAX_CANDIDATES, fail_fast=True)


class SimilarQuery(FilterParams[Text]):
    """The query of a request for similar items."""

    k: K = 10


class AudienceQuery(StrictRecord):
    """The query of a request for an item's audience."""

    k: K = 10
    reasons: bool = True
    seen: SeenParam = "exclude"
    horizon: HorizonParam = None


class SearchQuery(StrictRecord):
    """The query of a search for users, items or facts."""

    q: str = Field("", max_length=200, description="Text to look for, in any letter case.")
    k: K = 10
