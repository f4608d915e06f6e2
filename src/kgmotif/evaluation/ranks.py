"""How a model ranks the test items. A tied score counts against a test item."""

import logging
from collections.abc import Sequence
from typing import get_args

import numpy as np

from kgmotif.advice import advice
from kgmotif.arrays import Float64, Int32, Int64, Ragged
from kgmotif.compiled import in_threads
from kgmotif.errors import InputError, unknown_name
from kgmotif.evaluation.metrics import Figure, Figures, ranking_figures
from kgmotif.evaluation.splits import Split
from kgmotif.models.ranking import top_items
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.user_batch import user_blocks
from kgmotif.recommend.seen import barred_items
from kgmotif.schemas import Seen

log = logging.getLogger(__name__)


class RankingTask:
    """The users whose test items are among the candidates, and their sampled rivals.

    Args:
        negatives: How many rivals to draw, if new items of last-out are ranked.
        seen: Whether the users' own items are ranked too, or only those.
        name: What to call the ranking among all candidates.
    """

    def __init__(
        self, split: Split, negatives: int, seed: int, seen: Seen = "exclude", name: str = "full"
    ) -> None:
        rows = _test_items(split, seen)
        self.split = split
        self.seen = seen
        self.name = name
        self.users = np.flatnonzero(rows.lengths)
        if len(self.users) == 0:
            raise _nothing_to_rank(split, seen)
        self.wanted = rows.take(self.users)
        is_sampled = split.protocol == "last-out" and seen == "exclude"
        self.rivals = self._sample_rivals(negatives, seed) if is_sampled else None

    def _sample_rivals(self, size: int, seed: int) -> Ragged:
        """For each user, `size` distinct items that they never had, or as many as there are."""
        random = np.random.default_rng(seed)
        candidates = self.split.candidates
        rows = []
        for row, user in enumerate(self.users.tolist()):
            had = np.append(self.split.train.interactions.histories.row(user), self.wanted.row(row))
            drawn = random.choice(candidates, min(size + len(had), len(candidates)), replace=False)
            rows.append(drawn[~np.isin(drawn, had)][:size])
        return Ragged.of(rows)

    def ranks(self, scorer: AnyScorer, k: int) -> tuple[dict[str, Ragged], Ragged]:
        """Ranks among all candidates that may be listed, and among the rivals; and each top `k`."""
        candidates = self.split.candidates
        tie_places = scorer.catalogue.tie_places

        def rank_part(part: slice) -> tuple[list[Int64], list[Int64], Ragged]:
            users = scorer.known_users(self.users[part])._replace(horizon=self.split.horizon)
            scores = scorer.scores(users)
            barred = barred_items(users, self.seen, len(scorer.catalogue))
            best = top_items(scores, barred, candidates, tie_places, min(k, len(candidates)))
            scores[barred.row_indices, barred.values] = -np.inf
            full = []
            sampled = []
            for row, own in enumerate(scores, part.start):
                wanted = own[self.wanted.row(row)]
                own[self.wanted.row(row)] = -np.inf
                full.append(_places(wanted, own, candidates))
                if self.rivals is not None:
                    sampled.append(_places(wanted, own, self.rivals.row(row)))
            return full, sampled, best

        blocks = user_blocks(len(self.users), len(scorer.catalogue))
        parts = list(in_threads(rank_part, blocks, f"Ranking: {scorer.name}"))
        ranks = {self.name: Ragged.of([row for full, _, _ in parts for row in full])}
        if self.rivals is not None:
            ranks["sampled"] = Ragged.of([row for _, sampled, _ in parts for row in sampled])
        return ranks, Ragged.stack([best for _, _, best in parts])

    def figures(self, scorer: AnyScorer, ks: Sequence[int]) -> Figures:
        """The ranking metrics and the coverage, at each cut-off."""
        ranks, best = self.ranks(scorer, max(ks))
        places = np.arange(len(best.values)) - best.offsets[best.row_indices]
        figures: Figures = {}
        is_recall_hit_rate = self.split.protocol == "last-out" and self.wanted.lengths.max() == 1
        metrics = ("HR", "NDCG") if is_recall_hit_rate else ("HR", "NDCG", "recall")
        for task, rows in ranks.items():
            by_k = {k: ranking_figures(rows, k) for k in ks}
            for metric in metrics:
                figures |= {(task, metric, k): by_k[k][metric] for k in ks}
            if task == "sampled":
                continue
            for k in ks:
                share = len(np.unique(best.values[places < k])) / len(self.split.candidates)
                figures[task, "coverage", k] = Figure(share, np.empty(0))
        return figures


def ranking_tasks(split: Split, seen: Seen | None, negatives: int, seed: int) -> list[RankingTask]:
    """The ranking that `seen` asks for. By default new items, and then any repeats and all."""
    if seen not in (None, *get_args(Seen)):
        raise unknown_name("rule for seen items", str(seen), get_args(Seen))
    n_new = len(_test_items(split, "exclude").values)
    if seen != "only" and (n_unranked := len(split.test) - n_new):
        log.info(f"{n_unranked:,} test events are not ranked: their items are new to training.")
    if seen is not None or len(split.repeats) == 0:
        return [RankingTask(split, negatives, seed, seen or "exclude")]
    repeats = RankingTask(split, negatives, seed, "only", "repeats")
    both = RankingTask(split, negatives, seed, "allow", "all")
    return [RankingTask(split, negatives, seed), repeats, both] if n_new else [repeats, both]


def _test_items(split: Split, seen: Seen) -> Ragged:
    """Each user's test items that are among the candidates."""
    new = split.test.histories
    repeats = split.repeats.histories
    parts = {"exclude": [new], "only": [repeats], "allow": [new, repeats]}[seen]
    users = np.concatenate([part.row_indices for part in parts])
    items = np.concatenate([part.values for part in parts])
    is_ranked = np.isin(items, split.candidates)
    return Ragged.group(users[is_ranked], items[is_ranked], new.n_rows)


def _nothing_to_rank(split: Split, seen: Seen) -> InputError:
    if seen == "only":
        return InputError(advice("No test event is a repeat. Leave out {--seen}."))
    if len(split.repeats):
        return InputError(advice("Only repeats can be ranked in this split. Leave out {--seen}."))
    return InputError(
        "No test item has a training event, so none can be ranked. "
        "A rater can still do the task 'rating'."
    )


def _places(wanted: Float64, scores: Float64, rivals: Int32) -> Int64:
    """The ranks of the `wanted` scores, best first, among themselves and the rivals."""
    ahead = scores[rivals]
    ahead = np.sort(ahead[~(ahead < wanted.min())])
    n_rivals_ahead = len(ahead) - np.searchsorted(ahead, np.sort(wanted)[::-1])
    return n_rivals_ahead + np.arange(1, len(wanted) + 1)
