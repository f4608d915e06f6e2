"""How often a model gives reasons, how specific and varied they are, and whether they are true."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.compiled import in_threads, slices
from kgmotif.evaluation.faithfulness import score_drops
from kgmotif.evaluation.metrics import Figure, Figures
from kgmotif.evaluation.splits import Split
from kgmotif.models.contributions import (
    ITEMS_AT_ONCE,
    EventContributions,
    PatternContributions,
    WordedContributions,
    summed,
)
from kgmotif.models.scorer import AnyScorer
from kgmotif.recommend.model import Model

_SPECIFIC_SHARE = 0.05


class _Tally(NamedTuple):
    """One user's list. The first six count recommendations.

    Attributes:
        patterns: How often each pattern is a reason, by its query.
    """

    length: int
    with_pattern: int
    with_specific: int
    led_by_pattern: int
    citing: int
    faithful: int
    distinct_patterns: int
    patterns: Counter[str]
    pattern_size: float
    personal_size: float


class ReasonsTask:
    """A sample of users with a history, whose lists are drawn from the split's candidates."""

    def __init__(self, split: Split, n_users: int, seed: int) -> None:
        active = np.flatnonzero(split.train.interactions.histories.lengths)
        self.users = np.sort(np.random.default_rng(seed).permutation(active)[:n_users])
        self.seed = seed
        self.candidates = split.known.items.take(split.candidates)

    def figures(self, model: Model, k: int) -> Figures:
        """The metrics of the reasons in lists of `k`.

        A share of nothing is left out, such as the commonest pattern's where there are none.
        """
        tallies = self._tallies(model, k)
        if not tallies:
            return {}

        def column(name: str) -> Float64:
            return np.array([getattr(tally, name) for tally in tallies], np.float64)

        lengths = column("length")
        patterns = [tally.patterns for tally in tallies]
        figures = {
            "with a pattern": Figure.share(column("with_pattern"), lengths),
            "with a specific pattern": Figure.share(column("with_specific"), lengths),
            "led by a pattern": Figure.share(column("led_by_pattern"), lengths),
            "citing history": Figure.share(column("citing"), lengths),
            "faithful": Figure.share(column("faithful"), lengths),
            "distinct patterns": Figure.mean(column("distinct_patterns"))._replace(is_share=False),
        }
        all_patterns = Counter(pattern for own in patterns for pattern in own.elements())
        if all_patterns:
            commonest, _ = all_patterns.most_common(1)[0]
            uses = np.array([(own[commonest], own.total()) for own in patterns], np.float64)
            figures["commonest pattern"] = Figure.share(uses[:, 0], uses[:, 1])
        if (personal := column("personal_size")).any():
            figures["pattern share"] = Figure.share(column("pattern_size"), personal)
        return {("reasons", metric, k): figure for metric, figure in figures.items()}

    def _tallies(self, model: Model, k: int) -> list[_Tally]:
        """A tally for each user who has anything left to be recommended."""
        users = model.data.users
        table = model.recommend(users.take(self.users), k=k, candidates=self.candidates)
        lists = table.group_by("user", maintain_order=True).agg("item", "reasons")
        owners = users.find(lists["user"]).tolist()

        def tally_part(part: slice) -> list[_Tally]:
            rows = zip(owners[part], lists[part].iter_rows(), strict=True)
            return [self._tally(model, user, items, why) for user, (_, items, why) in rows]

        parts = in_threads(tally_part, slices(len(lists), 16), f"Testing reasons: {model.name}")
        return [tally for part in parts for tally in part]

    def _tally(
        self, model: Model, user: int, item_ids: list[str], reasons: list[list[dict[str, Any]]]
    ) -> _Tally:
        find = model.data.items.find_each
        items = find(item_ids)
        patterns = [[each["pattern"] for each in own if each["pattern"]] for own in reasons]
        tops = [next((each for each in own if each["evidence"]), None) for own in reasons]
        citations = [find(top["evidence"] if top else []) for top in tops]
        pattern_size, history_size = _sizes(model.scorer, user, items)
        return _Tally(
            length=len(items),
            with_pattern=sum(map(bool, patterns)),
            with_specific=sum(
                any(each["catalogue_share"] < _SPECIFIC_SHARE for each in own) for own in patterns
            ),
            led_by_pattern=sum(top["kind"] == "pattern" for top in tops if top),
            citing=sum(map(bool, tops)),
            faithful=int(
                score_drops(model.scorer, user, items, citations, self.seed).is_faithful.sum()
            ),
            distinct_patterns=len({own[0]["sparql"] for own in patterns if own}),
            patterns=Counter(each["sparql"] for own in patterns for each in own),
            pattern_size=pattern_size,
            personal_size=pattern_size + history_size,
        )


def _sizes(scorer: AnyScorer, user: int, items: Int32) -> tuple[float, float]:
    """The summed absolute contributions to these items: of patterns, and of past items."""
    batch = scorer.known_users(np.array([user]))
    of_patterns = 0.0
    of_past_items = 0.0
    for chunk in slices(len(items), ITEMS_AT_ONCE):
        parts = scorer.contributions(batch, items[chunk])
        for part in parts:
            kind = part.kind if isinstance(part, WordedContributions) else None
            if isinstance(part, PatternContributions) or kind == "pattern":
                of_patterns += float(np.abs(part.values).sum())
            elif kind == "history":
                of_past_items += float(np.abs(part.values).sum())
        by_event = summed(parts, EventContributions)
        if by_event is not None:
            of_past_items += float(np.abs(by_event.values).sum())
    return of_patterns, of_past_items
