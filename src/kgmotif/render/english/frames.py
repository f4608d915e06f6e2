"""The words that join one node to another."""

from typing import NamedTuple


class ClauseFrame(NamedTuple):
    """How a property reads from one of its ends. Each form has `{}` in place of the other end.

    >>> frame = ClauseFrame("has {}", "have {}", "with {}", role="genre")
    >>> frame.attribute("Rock"), frame.predicate("Rock"), frame.without_role().predicate("a genre")
    ('with genre Rock', 'have genre Rock', 'have a genre')

    Attributes:
        singular: What is said of one node: "is directed by {}".
        plural: What is said of several: "are directed by {}".
        modifier: The form that follows a noun without a pronoun, if there is one: "directed by {}".
        role: What the other end is called, if the property says so: "genre".
        is_inverted: Whether the other end is the clause's subject, as in "that {} works at".
    """

    singular: str
    plural: str
    modifier: str | None = None
    role: str | None = None
    is_inverted: bool = False

    @classmethod
    def inverted(cls, words: str, subject: str = "{}") -> "ClauseFrame":
        """The frame in which the other end does something to this one."""
        clause = f"that {subject} {words}"
        return cls(f"is one {clause}", f"are ones {clause}", clause, is_inverted=True)

    def attribute(self, other: str, *, plural: bool = True, pronoun: str = "that") -> str:
        """The words that follow a noun: "with genre Rock", or "who are members of Queen"."""
        if self.modifier is None:
            return f"{pronoun} {self.predicate(other, plural=plural)}"
        return self._filled(self.modifier, other)

    def predicate(self, other: str, *, plural: bool = True) -> str:
        """The words that make a statement: "have genre Rock", or "are members of Queen"."""
        return self._filled(self.plural if plural else self.singular, other)

    def without_role(self) -> "ClauseFrame":
        """The frame for an other end whose words say its role already."""
        return self._replace(role=None)

    def without_words(self, words: str) -> "ClauseFrame":
        """The frame without some words that would say nothing new."""
        return self._replace(
            singular=self.singular.replace(words, ""),
            plural=self.plural.replace(words, ""),
            modifier=self.modifier and self.modifier.replace(words, ""),
        )

    def followed_by(self, words: str) -> "ClauseFrame":
        """The frame with more words at the end of each form."""
        return self._replace(
            singular=self.singular + words,
            plural=self.plural + words,
            modifier=self.modifier and self.modifier + words,
        )

    def _filled(self, form: str, other: str) -> str:
        return form.replace("{}", f"{self.role} {other}" if self.role else other, 1)
