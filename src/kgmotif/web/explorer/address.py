"""What a page shows is all in its address, so a link shows a colleague the same thing."""

from hashlib import sha256
from typing import Any, ClassVar, Literal, Self
from urllib.parse import urlencode

from pydantic import (
    BaseModel,
    Field,
    ModelWrapValidatorHandler,
    PrivateAttr,
    ValidationError,
    model_validator,
)

from kgmotif.errors import quoted
from kgmotif.mining.shape import Edge
from kgmotif.patterns.pattern import Pattern
from kgmotif.schemas import Horizon, Seen

LONGEST_SEARCH = 200

Purpose = Literal["user", "item", "dislike", "cart", "why", "require", "exclude", "audience"]
"""What a search is for: the part of the view that its match goes into, or an item's audience."""


def key_of(pattern: Pattern) -> str:
    """The name of a pattern in an address. It stays the same after a refit."""
    return " & ".join(sorted(_name_of(pattern, path) for path in paths_of(pattern)))


def paths_of(pattern: Pattern) -> list[list[tuple[Edge, int]]]:
    """The paths from a pattern's item to each of its values, as edges with the nodes they reach."""

    def hops(node: int) -> list[tuple[Edge, int]]:
        outwards = [(edge, edge.target) for edge in pattern.edges if edge.source == node]
        inwards = [(edge, edge.source) for edge in pattern.edges if edge.target == node]
        return [(edge, end) for edge, end in outwards + inwards if end != 0]

    paths = []
    for edge, end in hops(0):
        onwards = hops(end) if pattern.nodes[end].abstract else []
        paths += [[(edge, end), hop] for hop in onwards] or [[(edge, end)]]
    return paths


def _name_of(pattern: Pattern, path: list[tuple[Edge, int]]) -> str:
    route = "/".join(("^" if edge.source == end else "") + edge.predicate for edge, end in path)
    _, value = path[-1]
    return f"{route}={pattern.nodes[value].term}"


def anchor_of(text: str) -> str:
    """Any id or key, as a part of an element's id."""
    return sha256(text.encode()).hexdigest()[:12]


class PageState(BaseModel):
    """The state of a page. A value that cannot be read is left out, so the page still shows."""

    path: ClassVar[str]
    _unread: tuple[str, ...] = PrivateAttr(())

    @model_validator(mode="wrap")
    @classmethod
    def _leniently(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return validate(given)
        except ValidationError as error:
            unread = tuple(dict.fromkeys(str(each["loc"][0]) for each in error.errors()))
        address = validate({name: value for name, value in given.items() if name not in unread})
        address._unread = unread
        return address

    @property
    def notices(self) -> list[str]:
        """A sentence on the values that were left out, if any were."""
        if not self._unread:
            return []
        return [f"What the link says of {quoted(self._unread)} cannot be used, and is left out."]

    def pairs(self, *left_out: str) -> list[tuple[str, Any]]:
        """The names and values of the address, without defaults and without these names."""
        pairs = []
        for name, value in self.model_dump(exclude=set(left_out), exclude_defaults=True).items():
            values = value if isinstance(value, list) else [value]
            pairs += [(name, one) for one in values]
        return pairs

    def changed(self, **changes: Any) -> Self:
        """A copy with these fields changed."""
        return self.model_copy(update=changes)

    def link(self, **changes: Any) -> str:
        """The link to this page with these fields changed."""
        pairs = self.changed(**changes).pairs()
        return f"{self.path}?{urlencode(pairs)}" if pairs else self.path


class View(PageState):
    """The state of one person's page.

    Attributes:
        user: The user's id, or None for a visitor.
        item: A visitor's picks, oldest first.
        dislike: The picks that get the lowest rating from a visitor. The others get the highest.
        mute: Keys of patterns, as is `boost`.
        require: Rules, as is `exclude`.
        pattern: The key of a pattern to show first in the profile.
        why: The item to explain; by default the first of the list.
    """

    path = "explore"

    user: str | None = None
    item: list[str] = []
    dislike: list[str] = []
    cart: list[str] = []
    seen: Seen = "exclude"
    horizon: Horizon | None = None
    mute: list[str] = []
    boost: list[str] = []
    require: list[str] = []
    exclude: list[str] = []
    diversity: float = Field(default=0, ge=0, le=1)
    pattern: str | None = None
    why: str | None = None

    def choosing(self, purpose: Purpose, chosen: str) -> str:
        """The link for a match of a search."""
        match purpose:
            case "user":
                return View(user=chosen).link()
            case "audience":
                return ItemView(item=chosen).link()
            case "why":
                return f"{self.link(why=chosen)}#row-{anchor_of(chosen)}"
            case "item":
                view = self._with("item", chosen)._without("dislike", chosen)
            case "dislike":
                view = self._with("item", chosen)._with("dislike", chosen)
            case _:
                view = self._with(purpose, chosen)
        return f"{view.link(why=None)}#find-{purpose}"

    def removing(self, part: str, value: str) -> str:
        """The link that takes a value out of one of the lists."""
        view = self._without(part, value)
        return (view._without("dislike", value) if part == "item" else view).link()

    def steering(self, part: Literal["mute", "boost"], key: str) -> str:
        """The link that turns muting or boosting on or off. A pattern never has both."""
        view = self._without("mute", key)._without("boost", key)
        return (view if key in getattr(self, part) else view._with(part, key)).link()

    def unsteered(self) -> str:
        """The link to this page without any steering."""
        return self.link(mute=[], boost=[], require=[], exclude=[], diversity=0)

    def _with(self, part: str, value: str) -> Self:
        return self.changed(**{part: list(dict.fromkeys([*getattr(self, part), value]))})

    def _without(self, part: str, value: str) -> Self:
        return self.changed(**{part: [other for other in getattr(self, part) if other != value]})


class SearchView(View):
    """Words to look for, and the view that a match will go into.

    Attributes:
        fact: In place of words, the fact whose items are wanted.
    """

    path = "find"

    purpose: Purpose = "user"
    q: str = Field(default="", max_length=LONGEST_SEARCH)
    fact: str | None = None

    @property
    def view(self) -> View:
        """The view that a match will go into."""
        return View(**self.model_dump(include=set(View.model_fields)))


class AudienceView(PageState):
    """A page of the audience's patterns."""

    path = "audience"

    q: str = Field(default="", max_length=LONGEST_SEARCH)
    order: Literal["influence", "users", "size"] = "influence"
    page: int = Field(default=1, ge=1)


class ItemView(PageState):
    """The page of an item's audience."""

    path = "item"

    item: str = ""
    seen: Seen = "exclude"
