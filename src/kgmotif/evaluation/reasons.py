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
    MatchContributions,
    WordedContributions,
    summed,
)
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.model import Model

_SPECIFIC_SHARE = 0.05
_TELLING_SHARE = 0.1
_IMPERSONAL_KINDS = ("prior", "trend")


class _Tally(NamedTuple):
    """One user's list. The first nine count recommendations.

    Attributes:
        borne_out: Those whose score falls by half of the top reason or more without its evidence.
        told: The sum of `told_share` over the recommendations.
        patterns: How often each pattern is a reason, by its query.
        sums: What the parts of the personal scores add up to.
    """

    length: int
    with_pattern: int
    with_specific: int
    led_by_pattern: int
    led_by_telling: int
    led_by_rest: int
    citing: int
    faithful: int
    borne_out: int
    told: float
    distinct_patterns: int
    patterns: Counter[str]
    sums: "_Sums"


class _Sums(NamedTuple):
    """The parts of personal scores that are due to features, and all of them: signed, and not."""

    match: float
    personal: float
    match_size: float
    personal_size: float


class ReasonsTask:
    """A sample of users with a history, whose lists are drawn from the split's candidates."""

    def __init__(self, split: Split, n_users: int, seed: int) -> None:
        active = np.flatnonzero(split.train.interactions.histories.lengths)
        self.users = np.sort(np.random.default_rng(seed).permutation(active)[:n_users])
        self.seed = seed
        self.horizon = split.horizon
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
            "led by a telling pattern": Figure.share(column("led_by_telling"), lengths),
            "rest is largest": Figure.share(column("led_by_rest"), lengths),
            "told by three reasons": Figure.share(column("told"), lengths),
            "citing history": Figure.share(column("citing"), lengths),
            "faithful": Figure.share(column("faithful"), lengths),
            "distinct patterns": Figure.mean(column("distinct_patterns"))._replace(is_share=False),
        }
        all_patterns = Counter(pattern for own in patterns for pattern in own.elements())
        if all_patterns:
            commonest, _ = all_patterns.most_common(1)[0]
            uses = np.array([(own[commonest], own.total()) for own in patterns], np.float64)
            figures["commonest pattern"] = Figure.share(uses[:, 0], uses[:, 1])
        if (citing := column("citing")).any():
            figures["borne out"] = Figure.share(column("borne_out"), citing)
        match, personal, match_size, personal_size = np.array([each.sums for each in tallies]).T
        if personal_size.any():
            figures["pattern share"] = Figure.share(match_size, personal_size)
        if 0 <= match.sum() <= personal.sum() > 0:
            figures["match share"] = Figure.share(match, personal)
        return {("reasons", metric, k): figure for metric, figure in figures.items()}

    def _tallies(self, model: Model, k: int) -> list[_Tally]:
        """A tally for each user who has anything left to be recommended."""
        users = model.data.users
        table = model.recommend(
            users.take(self.users), k=k, candidates=self.candidates, horizon=self.horizon
        )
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
        drops = score_drops(model.scorer, user, items, citations, self.seed, self.horizon)
        stated = np.array([top["contribution"] if top else np.nan for top in tops])
        largest = [max(own, key=lambda each: abs(each["contribution"])) for own in reasons if own]
        batch = model.scorer.known_users(np.array([user]))._replace(horizon=self.horizon)
        return _Tally(
            length=len(items),
            with_pattern=sum(map(bool, patterns)),
            with_specific=sum(
                any(each["catalogue_share"] < _SPECIFIC_SHARE for each in own) for own in patterns
            ),
            led_by_pattern=sum(top["kind"] == "pattern" for top in tops if top),
            led_by_telling=sum(_is_telling_pattern(top) for top in tops if top),
            led_by_rest=sum(each["kind"] == "rest" for each in largest),
            citing=sum(map(bool, tops)),
            faithful=int(drops.is_faithful.sum()),
            borne_out=int((drops.cited * np.sign(stated) >= np.abs(stated) / 2).sum()),
            told=sum(map(told_share, reasons)),
            distinct_patterns=len({own[0]["sparql"] for own in patterns if own}),
            patterns=Counter(each["sparql"] for own in patterns for each in own),
            sums=_sums(model.scorer, batch, items),
        )


def told_share(reasons: list[dict[str, Any]]) -> float:
    """How much of an item's personal score, which is all but prior and trend, three reasons tell.

    They are the largest ones, without `rest` and patterns that are not telling. To overshoot is as
    bad as to fall short.
    """
    personal = [each for each in reasons if each["kind"] not in _IMPERSONAL_KINDS]
    total = sum(each["contribution"] for each in personal)
    counted = [
        each["contribution"]
        for each in personal
        if each["kind"] in ("history", "repeat") or _is_telling_pattern(each)
    ]
    told = sum(sorted(counted, key=abs)[-3:])
    return max(1 - abs(total - told) / abs(total), 0.0) if total else 0.0


def _is_telling_pattern(reason: dict[str, Any]) -> bool:
    """Whether it is a pattern that has two of the user's items, and few of the catalogue's."""
    if reason["kind"] != "pattern" or len(reason["evidence"]) < 2:
        return False
    return bool(reason["pattern"]["catalogue_share"] < _TELLING_SHARE)


def _sums(scorer: AnyScorer, user: UserBatch, items: Int32) -> _Sums:
    """The sums over these items, of all contributions and not just those that reasons show."""
    of_features = [np.empty(0)]
    of_others = [np.empty(0)]
    for chunk in slices(len(items), ITEMS_AT_ONCE):
        parts = scorer.contributions(user, items[chunk])
        for part in parts:
            kind = part.kind if isinstance(part, WordedContributions) else None
            if isinstance(part, MatchContributions) or kind == "pattern":
                of_features.append(part.values.ravel())
            elif kind == "history":
                of_others.append(part.values.ravel())
        affinities = [part for part in parts if not isinstance(part, MatchContributions)]
        if (by_event := summed(affinities, EventContributions)) is not None:
            of_others.append(by_event.values.ravel())
    match = np.concatenate(of_features)
    personal = np.concatenate([match, *of_others])
    return _Sums(match.sum(), personal.sum(), np.abs(match).sum(), np.abs(personal).sum())
