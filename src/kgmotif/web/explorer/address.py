"""What a page shows is all in its address, so a link shows a colleague the same thing."""

from hashlib import sha256
from typing import Any, Literal, Self
from urllib.parse import urlencode

from pydantic import BaseModel, Field

from kgmotif.patterns.pattern import Pattern

_MOST_PICKS = 100
_LONGEST_SEARCH = 200

Purpose = Literal["user", "item", "why"]


def key_of(pattern: Pattern) -> str:
    """The name of a pattern in an address. It stays the same after a refit."""
    facts = []
    for edge in pattern.edges:
        is_backwards = edge.source != 0
        direction = "^" if is_backwards else ""
        value = pattern.nodes[edge.source if is_backwards else edge.target].term
        facts.append(f"{direction}{edge.predicate}={value}")
    return " & ".join(sorted(facts))


def anchor_of(text: str) -> str:
    """Any id or key, as a part of an element's id."""
    return sha256(text.encode()).hexdigest()[:12]


def _link(page: str, pairs: list[tuple[str, Any]]) -> str:
    return f"{page}?{urlencode(pairs)}" if pairs else page


class View(BaseModel):
    """The state of one person's page.

    Attributes:
        user: The user's id, or None for a visitor.
        item: A visitor's picks, oldest first.
        dislike: The picks that get the lowest rating from a visitor. The others get the highest.
        mute: Keys of patterns, as is `boost`.
        why: The item to explain; by default the first of the list.
    """

    user: str | None = None
    item: list[str] = Field(default=[], max_length=_MOST_PICKS)
    dislike: list[str] = []
    mute: list[str] = []
    boost: list[str] = []
    require: str = Field(default="", max_length=_LONGEST_SEARCH)
    exclude: str = Field(default="", max_length=_LONGEST_SEARCH)
    diversity: float = Field(default=0, ge=0, le=1)
    why: str | None = None

    def pairs(self, *left_out: str) -> list[tuple[str, Any]]:
        """The names and values of the address, without defaults and without these names."""
        names = View.model_fields.keys() - left_out
        pairs = []
        for name, value in self.model_dump(include=names, exclude_defaults=True).items():
            values = value if isinstance(value, list) else [value]
            pairs += [(name, one) for one in values]
        return pairs

    def changed(self, **changes: Any) -> Self:
        """A copy with these fields changed."""
        return self.model_copy(update=changes)

    def link(self, **changes: Any) -> str:
        """The link to this page with these fields changed."""
        return _link("explore", self.changed(**changes).pairs())

    def choosing(self, purpose: Purpose, chosen: str) -> str:
        """The link for a match of a search."""
        if purpose == "user":
            return View(user=chosen).link()
        if purpose == "why":
            return f"{self.link(why=chosen)}#row-{anchor_of(chosen)}"
        items = list(dict.fromkeys([*self.item, chosen]))
        # An item that was removed comes back liked.
        dislike = [item for item in self.dislike if item in self.item]
        return f"{self.link(item=items, dislike=dislike, why=None)}#find-item"

    def toggling(self, part: Literal["item", "dislike"], value: str) -> str:
        """The link that adds an item to the picks or the dislikes, or takes it out."""
        return self.link(**{part: _toggled(getattr(self, part), value)})

    def steering(self, part: Literal["mute", "boost"], key: str) -> str:
        """The link that turns muting or boosting on or off. A pattern never has both."""
        opposite = "boost" if part == "mute" else "mute"
        changes = {
            part: _toggled(getattr(self, part), key),
            opposite: [other for other in getattr(self, opposite) if other != key],
        }
        return self.link(**changes)

    def unsteered(self) -> str:
        """The link to this page without any steering."""
        return _link("explore", self.pairs("mute", "boost", "require", "exclude", "diversity"))


def _toggled(values: list[str], value: str) -> list[str]:
    return [other for other in values if other != value] if value in values else [*values, value]


class SearchView(View):
    """Words to look for, and the view that a match will go into."""

    purpose: Purpose = "user"
    q: str = Field(default="", max_length=_LONGEST_SEARCH)


class AudienceView(BaseModel):
    """A page of the audience's patterns."""

    q: str = Field(default="", max_length=_LONGEST_SEARCH)
    order: Literal["influence", "users", "size"] = "influence"
    page: int = Field(default=1, ge=1)

    def link(self, **changes: Any) -> str:
        """The link to this page with these fields changed."""
        changed = self.model_copy(update=changes)
        return _link("audience", list(changed.model_dump(exclude_defaults=True).items()))
