"""What can be posted, and its limits. The HTTP API and `Live` check it by the same rules."""

from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    StrictBool,
    StrictFloat,
    StrictInt,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from kgmotif.data.event_types import EventType
from kgmotif.data.ids import id_text
from kgmotif.data.orders import NO_ORDER
from kgmotif.data.texts import DESCRIPTION
from kgmotif.errors import InputError
from kgmotif.io.events.order_ids import order_code
from kgmotif.io.events.type_spellings import IGNORE

MAX_ID_LENGTH = 1_000
MAX_FACTS_AN_ITEM = 5_000
MAX_TEXT_LENGTH = 50_000
_MOST_FIELDS = 100
_ERRORS_TOLD = 3
_LARGEST_RATING = 1e15
# Larger numbers of seconds would be read as milliseconds.
_LATEST_TIME = 2e10
_TIME = TypeAdapter(datetime)
_UNDONE_BY = {
    EventType.CHOICE: EventType.RETURN,
    EventType.PURCHASE: EventType.RETURN,
    EventType.RETURN: EventType.RETURN,
    EventType.CART: EventType.REMOVAL,
    EventType.WISH: EventType.REMOVAL,
    EventType.REMOVAL: EventType.REMOVAL,
}

Record = TypeVar("Record", bound=BaseModel)


def _as_text(value: Any) -> Any:
    is_whole = hasattr(value, "__index__") or (isinstance(value, float) and value.is_integer())
    return id_text(value) if is_whole and not isinstance(value, bool) else value


def _as_seconds(value: Any) -> float:
    try:
        time = _TIME.validate_python(value)
    except ValidationError:
        raise ValueError("give seconds since 1970, or a time like 2020-04-03T18:30:00Z") from None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def _unless_blank(value: Any) -> Any:
    return None if isinstance(value, str) and not value.strip() else value


def _unless_placeholder(order: str | None) -> str | None:
    return None if order is None or order_code(order) == NO_ORDER else order


_TEXT = {"type": "string", "minLength": 1, "maxLength": MAX_ID_LENGTH, "pattern": r"\S"}
_SECONDS = {"type": "number", "minimum": -1000 * _LATEST_TIME, "maximum": 1000 * _LATEST_TIME}
Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_ID_LENGTH),
    WithJsonSchema(_TEXT),
]
LongText = Annotated[str, StringConstraints(max_length=MAX_TEXT_LENGTH)]
IdText = Annotated[
    Text, BeforeValidator(_as_text), WithJsonSchema({"anyOf": [_TEXT, {"type": "integer"}]})
]
Rating = Annotated[float, Field(strict=True, ge=-_LARGEST_RATING, le=_LARGEST_RATING)]
Time = Annotated[
    float,
    Field(ge=-_LATEST_TIME, le=_LATEST_TIME),
    BeforeValidator(_as_seconds),
    WithJsonSchema({"anyOf": [_SECONDS, {"type": "string", "format": "date-time"}]}),
]
TypeName = Annotated[Text | None, BeforeValidator(_unless_blank)]
OrderId = Annotated[
    IdText | None, BeforeValidator(_unless_blank), AfterValidator(_unless_placeholder)
]
Value = Text | StrictBool | StrictInt | StrictFloat | InstanceOf[date]


class StrictRecord(BaseModel):
    """A record in which an unknown field is an error, so that a misspelling loses no data."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _has_few_fields(cls, given: Any) -> Any:
        """Refuse a flood of fields at once, since each unknown one would get its own error."""
        if isinstance(given, dict) and len(given) > _MOST_FIELDS:
            raise ValueError(f"{len(given):,} fields are far too many")
        return given


class Choice(StrictRecord):
    """An entry of a history."""

    item: IdText
    rating: Rating | None = None
    timestamp: Time | None = Field(
        None, description="Seconds or milliseconds since 1970, or ISO 8601. UTC if it has no zone."
    )
    event: TypeName = Field(
        None,
        description="Its type, spelt as usual or as the fit was told.",
        examples=["view", "cart", "purchase"],
    )
    order: OrderId = Field(None, description="The order, basket or invoice that it is a line of.")
    quantity: Rating | None = Field(None, description="A negative one is a return.")

    @property
    def type(self) -> EventType | None:
        """Its type, by the rules for a file's rows. It is None for what is skipped.

        `event` must be the type's own name, as `with_type` leaves it.
        """
        if self.event == IGNORE:
            return None
        if self.event is not None:
            named = EventType[self.event.upper()]
        elif self.order is None and self.quantity is None:
            named = EventType.CHOICE
        else:
            named = EventType.PURCHASE
        if self.quantity is None or self.quantity > 0:
            return named
        if self.quantity == 0:
            return None if named == EventType.PURCHASE else named
        return _UNDONE_BY.get(named)

    def with_type(self, meant: EventType | None) -> Self:
        """The entry with the name of the type that its `event` means. None is for `IGNORE`."""
        named = self.model_copy(update={"event": IGNORE if meant is None else meant.name.lower()})
        if named.type is None and meant is not None and self.quantity != 0:
            raise InputError(f"a {named.event} cannot have a negative quantity.")
        return named


class Event(Choice):
    """What a user did with an item. Without a timestamp, it gets the time when it arrives."""

    user: IdText
    id: IdText | None = Field(None, description="The same id with the same content marks a retry.")


def _as_list(values: Any) -> list[Any]:
    if values is None:
        return []
    return values if isinstance(values, list) else [values]


def _as_lists(facts: Any) -> Any:
    if not isinstance(facts, dict):
        return facts
    lists = {name: _as_list(values) for name, values in facts.items()}
    if len(lists) + sum(map(len, lists.values())) > MAX_FACTS_AN_ITEM:
        raise ValueError(f"an item may have at most {MAX_FACTS_AN_ITEM:,} properties and values")
    return lists


Facts = Annotated[
    dict[Text, list[Value]], BeforeValidator(_as_lists, dict[Text, list[Value] | Value | None])
]


class Item(StrictRecord):
    """An item to add or change. Properties that are left out stay as they are."""

    item: IdText
    label: Text | None = None
    description: LongText | None = Field(default=None, description="Free text about the item.")
    facts: Facts = Field(
        default_factory=dict,
        description="The values of each property: ids or labels of nodes, numbers or dates.",
        examples=[{"genre": ["Crime", "Comedy"], "director": "Joel Coen", "decade": 2008}],
    )

    @property
    def properties(self) -> dict[str, list[Value]]:
        """The facts and the description, as a store keeps them."""
        if self.description is None:
            return self.facts
        return self.facts | {DESCRIPTION: [self.description]}


def validated(kind: type[Record], records: Any) -> list[Record]:
    """Check one record or several: dictionaries, or the rows of a Polars or pandas table."""
    if hasattr(records, "to_dicts"):
        records = records.to_dicts()
    elif hasattr(records, "notna"):
        records = records.astype(object).where(records.notna(), None).to_dict("records")
    is_several = isinstance(records, Iterable) and not isinstance(records, Mapping | BaseModel)
    found = []
    for place, record in enumerate(records if is_several else [records]):
        try:
            found.append(kind.model_validate(record))
        except ValidationError as error:
            raise InputError(
                validation_message(error.errors(), f"{kind.__name__}s[{place}]")
            ) from None
    return found


def validation_message(errors: Iterable[Mapping[str, Any]], root: str = "") -> str:
    """Pydantic's first errors as text, each with its place but without the input itself."""

    def place(steps: Iterable[int | str]) -> str:
        # A step with a bracket names a member of a union, and is no part of the input.
        written = "".join(
            f"[{step}]" if isinstance(step, int) else f".{step}"
            for step in steps
            if "[" not in str(step)
        )
        return (root.lower() + written).lstrip(".")

    first_errors = list(errors)[:_ERRORS_TOLD]
    return " ".join(f"{place(error['loc'])}: {error['msg']}." for error in first_errors)
