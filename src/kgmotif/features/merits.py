"""How much each feature is worth naming in a reason."""

from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Float64, Int32, Ragged
from kgmotif.features.facts import FactColumns
from kgmotif.features.matrix import ItemFeatures

# A feature that the model gives no weight can still describe some items.
_LEAST_MERIT = 0.05
_CODE_PROPERTY = r"(?i:(^|[^a-z])(id|ids|code|key|sku|no))$|[a-z]I[dD]$"
_CODE = r"^[A-Za-z]{0,3}[._:-]?\d[\d._-]*$|^/?m[./]0\w+$"


class FeatureMerits(NamedTuple):
    """What is known of each feature as a part of a sentence, in the form that kernels take.

    Attributes:
        weights: How much it says that two items share it, and so what it implies. The model's
            weight for the usual feature of an item counts as 1.
        is_opaque: Whether its value is a code, as in "manufacturer id 69", which tells nothing.
        names: A number that is the same for features that read the same, such as the category
            "Shampoos" and the word "shampoo".
        implied: The features that follow from it by definition.
    """

    weights: Float64
    is_opaque: Bool
    names: Int32
    implied: Ragged

    @staticmethod
    def of(features: ItemFeatures, weights: Float64) -> "FeatureMerits":
        """The merits that follow from a model's weight for each feature."""
        of_items = weights[features.shared_by_item.values]
        usual = of_items.mean() if of_items.any() else 1.0
        implied = features.implications
        if implied is None:
            implied = Ragged(np.zeros(len(features) + 1, np.int64), np.empty(0, np.int32))
        # To share "lunch bag" is also to share "lunch" and "bag".
        weights = weights + np.bincount(implied.row_indices, weights[implied.values], len(weights))
        facts = features.facts
        labels = facts.graph.labels.gather(facts.nodes)
        is_opaque = np.zeros(len(features), np.bool_)
        is_opaque[: len(facts)] = _are_codes(facts, labels)
        if features.worded:
            labels = pl.concat([labels, features.worded.words["label"]])
        if features.paths:
            ends = facts.graph.labels.gather(features.paths.last_hops.nodes)
            is_opaque[len(labels) :] = _are_codes(features.paths.last_hops, ends)
            labels = pl.concat([labels, ends])
        # Where codes are all that items share, nothing better can be said.
        if is_opaque[features.shared_by_item.values].all():
            is_opaque[:] = False
        names = labels.str.to_lowercase().str.strip_suffix("s").rank("dense").cast(pl.Int32)
        return FeatureMerits(weights / usual + _LEAST_MERIT, is_opaque, np.array(names), implied)


def _are_codes(facts: FactColumns, labels: pl.Series) -> Bool:
    """A value such as 1994 is a code only under a name that says so. A node's number always is."""
    graph = facts.graph
    is_value = graph.nodes.take(facts.nodes).is_in(graph.values["term"].implode())
    is_named_so = graph.properties.text.str.contains(_CODE_PROPERTY).gather(facts.relations // 2)
    return (labels.str.contains(_CODE) & (is_named_so | ~is_value)).to_numpy()
