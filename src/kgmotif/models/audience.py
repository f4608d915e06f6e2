"""True statements about the training events, for the text of reasons."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Rows
from kgmotif.data.dataset import Dataset
from kgmotif.mining.itemsets.database import holders
from kgmotif.models.histories import History
from kgmotif.models.reasons import Reason, Terms


@dataclass(frozen=True, eq=False)
class Audience:
    data: Dataset

    @cached_property
    def users_of(self) -> Rows:
        return self.data.interactions.histories.transpose(len(self.data.items))

    @cached_property
    def labels(self) -> list[str]:
        return self.data.item_labels.to_list()

    def prior_terms(self, item: int, contribution: float) -> Terms:
        count = len(self.users_of.row(item))
        text = f"Chosen by {count:,} of {len(self.data.users):,} users"
        reason = Reason("prior", text if count else "Not yet chosen by anyone", contribution)
        return Terms(np.array([contribution]), lambda _: reason, share=1)

    def history_terms(self, history: History, item: int, contributions: Float64) -> Terms:
        """`contributions` has a value for each past item."""

        def reason(position: int) -> Reason:
            past, contribution = int(history.items[position]), float(contributions[position])
            text = self._link(past, item, contribution > 0)
            return Reason("history", text, contribution, (self.data.items[past],))

        return Terms(contributions, reason, share=2)

    def _link(self, past: int, item: int, is_for: bool) -> str:
        chosen = f"You chose {self.labels[past]}"
        if past == item:
            return f"{chosen} itself"
        n_past = len(self.users_of.row(past))
        pair = np.array([past, item], np.int32)
        n_both = holders(self.users_of, pair, np.empty(n_past, np.int32))
        if not is_for:
            return f"{chosen}, which points away from this"
        if n_both < 2:
            return f"{chosen}, which the model finds close to this"
        return f"{chosen}; {n_both:,} of its {n_past:,} users chose this too"
