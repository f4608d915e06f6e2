"""What a graph declares about its classes and properties, and the words used for them."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Vocabulary:
    """Everything is keyed by class or property name, and is plain JSON so that it can be stored.

    Attributes:
        superclasses: The direct superclasses of each class.
        domains: The declared classes of each property's subjects.
        ranges: The declared classes of each property's objects.
        phrases: How a property reads after a noun ("directed by {}"). One that ends in
            "{noun}" reads before it ("{} {noun}" gives "Crime films").
        plurals: The plural noun of a class ("films").
    """

    superclasses: dict[str, list[str]] = field(default_factory=dict)
    domains: dict[str, list[str]] = field(default_factory=dict)
    ranges: dict[str, list[str]] = field(default_factory=dict)
    phrases: dict[str, str] = field(default_factory=dict)
    plurals: dict[str, str] = field(default_factory=dict)
