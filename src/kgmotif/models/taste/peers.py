"""For someone with no history: what the users who share their facts choose more than others do."""

from dataclasses import dataclass, field

import numpy as np

from kgmotif.arrays import Float64, Int32, Rows
from kgmotif.compiled import slices
from kgmotif.data.users import LEAST_GROUP, UserFacts
from kgmotif.models.audience import Audience
from kgmotif.models.reasons import Reason, Terms

# Imagined choices at the audience's rate, which keep a small group from saying much.
_DOUBT = 20.0
_MEMBERS_AT_ONCE = 10_000


@dataclass(frozen=True, eq=False)
class Peers:
    """A group is the users with events who share a fact. A small one adds nothing.

    Attributes:
        members: A row of users for each fact.
        shares: Each item's share of all choices.
        withheld: The facts whose groups have become too small since the fit.
    """

    facts: UserFacts
    audience: Audience
    members: Rows
    shares: Float64
    withheld: tuple[int, ...] = ()
    _counted: dict[int, Int32] = field(default_factory=dict)

    @classmethod
    def of(cls, facts: UserFacts, audience: Audience) -> "Peers":
        events = audience.data.interactions
        counts = events.item_counts()
        return cls(facts, audience, facts.groups(events), counts / counts.sum())

    def scores(self, user: int) -> Float64:
        return np.asarray(_log_lifts(*self._choices(user, slice(None))).sum(axis=0))

    def terms(self, user: int, item: int) -> Terms:
        facts = self._groups_of(user)
        chosen, expected = map(np.ravel, self._choices(user, slice(item, item + 1)))
        contributions = _log_lifts(chosen, expected)

        def reason(row: int) -> Reason:
            group = f"{len(self.members.row(facts[row])):,} users with"
            # A group that chooses little can favour an item that few of its members chose.
            text = (
                f"Chosen by {chosen[row]:,.0f} of the {group} {self.facts.texts[facts[row]]}"
                f" ({expected[row]:,.1f} expected)"
            )
            return Reason("prior", text, float(contributions[row]))

        return Terms(contributions, reason, share=2)

    def _groups_of(self, user: int) -> list[int]:
        facts = self.facts.by_user.row(user).tolist()
        large = (fact for fact in facts if len(self.members.row(fact)) >= LEAST_GROUP)
        return [fact for fact in large if fact not in self.withheld]

    def _choices(self, user: int, items: slice) -> tuple[Float64, Float64]:
        """A row for each of the user's facts: how often that group chose the items, and how often
        it would have, had it spread its choices as everyone does."""
        shares = self.shares[items]
        groups = [self._counts(fact) for fact in self._groups_of(user)]
        chosen = np.array([counts[items] for counts in groups], np.float64)
        expected = np.outer([counts.sum() for counts in groups], shares)
        return chosen.reshape(expected.shape), expected

    def _counts(self, fact: int) -> Int32:
        if fact not in self._counted:
            events, members = self.audience.data.interactions, self.members.row(fact)
            counts = np.zeros(len(events.items), np.int32)
            for part in slices(len(members), _MEMBERS_AT_ONCE):
                chosen = events.histories.take(members[part]).values
                counts += np.bincount(chosen, minlength=len(counts))
            # Only large groups are kept, so that memory stays below that of their events.
            if counts.sum() < len(counts):
                return counts
            self._counted[fact] = counts
        return self._counted[fact]


def _log_lifts(chosen: Float64, expected: Float64) -> Float64:
    return np.asarray(np.log((chosen + _DOUBT) / (expected + _DOUBT)))
