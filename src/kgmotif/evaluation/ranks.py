"""How a model ranks the test items. A tied score counts against a test item."""

import logging
from collections.abc import Sequence

import numpy as np

from kgmotif.arrays import Float64, Int32, Int64, Ragged
from kgmotif.compiled import in_threads
from kgmotif.errors import InputError
from kgmotif.evaluation.metrics import Figure, Figures, ranking_figures
from kgmotif.evaluation.splits import Split
from kgmotif.models.ranking import top_items
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.user_batch import user_blocks

log = logging.getLogger(__name__)


class RankingTask:
    """The users whose test items are among the candidates, and their sampled rivals."""

    def __init__(self, split: Split, negatives: int, seed: int) -> None:
        rows = split.test.histories
        rows = rows.keep(np.isin(rows.values, split.candidates))
        if unranked := len(split.test) - len(rows.values):
            log.info(f"{unranked:,} test events are not ranked: their items are new to training.")
        self.split = split
        self.users = np.flatnonzero(rows.lengths)
        if len(self.users) == 0:
            raise InputError(
                "No test item has a training event, so none can be ranked. "
                "A rater can still do the task 'rating'."
            )
        self.wanted = rows.take(self.users)
        self.rivals = self._sample_rivals(negatives, seed) if split.is_last_out else None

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
        """Ranks among all unseen candidates ("full") and among the rivals; and each top `k`."""
        candidates = self.split.candidates

        def rank_part(part: slice) -> tuple[list[Int64], list[Int64], Ragged]:
            users = scorer.known_users(self.users[part])
            seen = users.events.histories
            scores = scorer.scores(users)
            best = top_items(
                scores, seen, candidates, scorer.catalogue.tie_places, min(k, len(candidates))
            )
            scores[seen.row_indices, seen.values] = -np.inf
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
        ranks = {"full": Ragged.of([row for full, _, _ in parts for row in full])}
        if self.rivals is not None:
            ranks["sampled"] = Ragged.of([row for _, sampled, _ in parts for row in sampled])
        return ranks, Ragged.stack([best for _, _, best in parts])

    def figures(self, scorer: AnyScorer, ks: Sequence[int]) -> Figures:
        """The ranking metrics and the coverage, at each cut-off."""
        ranks, best = self.ranks(scorer, max(ks))
        places = np.arange(len(best.values)) - best.offsets[best.row_indices]
        figures: Figures = {}
        # With one test item each, recall is the hit rate.
        metrics = ("HR", "NDCG") if self.split.is_last_out else ("HR", "NDCG", "recall")
        for task, rows in ranks.items():
            by_k = {k: ranking_figures(rows, k) for k in ks}
            for metric in metrics:
                figures |= {(task, metric, k): by_k[k][metric] for k in ks}
            if task != "full":
                continue
            for k in ks:
                share = len(np.unique(best.values[places < k])) / len(self.split.candidates)
                figures[task, "coverage", k] = Figure(share, np.empty(0))
        return figures


def _places(wanted: Float64, scores: Float64, rivals: Int32) -> Int64:
    """The ranks of the `wanted` scores, best first, among themselves and the rivals."""
    ahead = scores[rivals]
    ahead = np.sort(ahead[~(ahead < wanted.min())])
    return (
        len(ahead) - np.searchsorted(ahead, np.sort(wanted)[::-1]) + np.arange(1, len(wanted) + 1)
    )
