"""What can be posted, and its limits. The HTTP API and `Live` check it by the same rules."""

from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from typing import Annotated, Any, TypeVar

from pydantic import (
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

from kgmotif.data.ids import id_text
from kgmotif.errors import InputError

MAX_ID_LENGTH = 1_000
MAX_FACTS_AN_ITEM = 5_000
_MOST_FIELDS = 100
_ERRORS_TOLD = 3
_LARGEST_RATING = 1e15
# Larger numbers of seconds would be read as milliseconds.
_LATEST_TIME = 2e10
_TIME = TypeAdapter(datetime)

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


_TEXT = {"type": "string", "minLength": 1, "maxLength": MAX_ID_LENGTH, "pattern": r"\S"}
_SECONDS = {"type": "number", "minimum": -1000 * _LATEST_TIME, "maximum": 1000 * _LATEST_TIME}
Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_ID_LENGTH),
    WithJsonSchema(_TEXT),
]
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


class Event(Choice):
    """A user chose an item. Without a timestamp, it gets the time when it arrives."""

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
    facts: Facts = Field(
        default_factory=dict,
        description="The values of each property: ids or labels of nodes, numbers or dates.",
        examples=[{"genre": ["Crime", "Comedy"], "director": "Joel Coen", "decade": 2008}],
    )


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
