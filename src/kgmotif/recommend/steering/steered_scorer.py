"""A scorer as one call's steering has it."""

from dataclasses import dataclass

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.contributions import Contributions, ListContributions
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.ranking import top_items
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.steering.diversity import diversified, pool_size
from kgmotif.recommend.steering.filters import Filter
from kgmotif.recommend.steering.reweighing import Reweighing


@dataclass(frozen=True, eq=False)
class SteeredScorer:
    """Scores with muting and boosting, and lists with filters and diversity.

    With no options, it answers as its scorer does.

    Attributes:
        ignored: The items that the caller is to take out of the histories.
    """

    scorer: AnyScorer
    filters: list[Filter]
    reweighing: Reweighing | None
    diversity: float
    ignored: Int32 | None = None

    def scores(self, users: UserBatch) -> Float64:
        """See `Scorer.scores`."""
        scores = self.scorer.scores(users)
        if self.reweighing:
            self.reweighing.shift(scores, users)
        return scores

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        """See `Scorer.contributions`."""
        return (self.reweighing or self.scorer).contributions(user, items)

    def list_contributions(self, users: UserBatch, listed: ListedItems) -> ListContributions:
        """See `Scorer.list_contributions`."""
        return (self.reweighing or self.scorer).list_contributions(users, listed)

    def patterns_of_all(self, users: UserBatch) -> list[tuple[Itemsets, Float64 | None]]:
        """See `Scorer.patterns_of_all`."""
        return (self.reweighing or self.scorer).patterns_of_all(users)

    def allowed(self, items: Int32) -> Int32:
        """Those of some items that pass the filters."""
        for item_filter in self.filters:
            items = item_filter.kept(items)
        return items

    def n_contenders(self, k: int) -> int:
        """How many of the best items may enter a list of `k`."""
        return pool_size(k) if self.diversity else k

    def best_items(self, scores: Float64, barred: Ragged, allowed: Int32, k: int) -> Ragged:
        """For each row of scores, the `k` items to show, in order. `barred` has a row for each."""
        catalogue = self.scorer.catalogue
        size = min(self.n_contenders(k), len(allowed))
        best = top_items(scores, barred, allowed, catalogue.tie_places, size)
        if not self.diversity:
            return best
        lists = []
        for user, own_scores in enumerate(scores):
            pool = best.row(user)
            lists.append(diversified(pool, own_scores[pool], catalogue.overlap, self.diversity, k))
        return Ragged.of(lists)
