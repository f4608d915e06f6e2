"""For someone with no history: what the users who share their facts choose more than others do."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32, Rows
from kgmotif.data.users import UserFacts
from kgmotif.models.audience import Audience
from kgmotif.models.reasons import Reason, Terms

# Imagined choices at the audience's rate, which keep a small group from saying much.
_DOUBT = 20.0


@dataclass(frozen=True, eq=False)
class Peers:
    facts: UserFacts
    audience: Audience

    def scores(self, user: int) -> Float64:
        return self._terms(user).sum(axis=0)  # type: ignore[no-any-return]

    def terms(self, user: int, item: int) -> Terms:
        facts, contributions = self.facts.by_user.row(user), self._terms(user)[:, item]

        def reason(position: int) -> Reason:
            fact = int(facts[position])
            chosen, size = self._counts(fact)[item], len(self._members.row(fact))
            text = f"Chosen by {chosen:,} of the {size:,} users with {self.facts.texts[fact]}"
            return Reason("prior", text, float(contributions[position]))

        return Terms(contributions, reason, share=2)

    def _terms(self, user: int) -> Float64:
        """A row for each of the user's facts: the log of each item's lift in that group."""
        facts = self.facts.by_user.row(user).tolist()
        everyone = self.audience.users_of.lengths
        counts = np.reshape([self._counts(fact) for fact in facts], (-1, len(everyone)))
        expected = np.outer(counts.sum(axis=1) / everyone.sum(), everyone)
        return np.asarray(np.log((counts + _DOUBT) / (expected + _DOUBT)))

    def _counts(self, fact: int) -> Int32:
        if fact not in self._counted:
            events = self.audience.data.interactions
            chosen = events.histories.take(self._members.row(fact)).values
            counts = np.bincount(chosen, minlength=len(events.items)).astype(np.int32)
            # Only large groups are kept, so that memory stays below that of their events.
            if len(chosen) < len(counts):
                return counts
            self._counted[fact] = counts
        return self._counted[fact]

    @cached_property
    def _counted(self) -> dict[int, Int32]:
        return {}

    @cached_property
    def _members(self) -> Rows:
        """The users with events who have each fact."""
        by_user = self.facts.by_user
        is_active = self.audience.data.interactions.histories.lengths > 0
        return by_user.keep(is_active[by_user.owners]).transpose(len(self.facts.texts))
