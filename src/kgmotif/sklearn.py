"""Contrast patterns as features, for scikit-learn. It needs the extra `sklearn`."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from kgmotif.data.graph import Graph
from kgmotif.data.ids import id_text
from kgmotif.errors import InputError
from kgmotif.extras import require_extra
from kgmotif.io.unit_labels import label_text
from kgmotif.mining.query import Query
from kgmotif.mining.settings import (
    ALPHA,
    MAX_EMBEDDINGS,
    MAX_PATTERNS,
    MiningSettings,
    check_alpha,
    check_threshold,
)
from kgmotif.patterns.mine_contrast import mine_contrast

require_extra("sklearn", "kgmotif.sklearn")

from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402

if TYPE_CHECKING:
    from sklearn.utils import Tags


class PatternFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A transformer from the ids of units to the contrast patterns that they hold.

    `fit` mines the patterns from just the units and labels that it is given. So in a pipeline under
    cross-validation, the test units have no say in which patterns are chosen.

    Args:
        graph: The graph or collection that has the units.
        query: How the graph is cut into units. A collection needs none.
        target: The property that the labels come from, if the graph has it. It is kept out of the
            patterns, with all that restates it.
        top: The number of patterns, equally many for each label. None takes the significant ones.
        min_count: The fewest units that must contain a pattern. By default 2.
        min_support: The same as a share of the units that are fitted.
        max_edges: The most edges in a pattern. By default, as many as are quick to search.
        alpha: With `top=None`, the adjusted p-value that a pattern must be below.
        max_patterns: The most patterns that the search may find.
        max_embeddings: The most ways in which one pattern may grow.

    Attributes:
        patterns_: The patterns, in the order of the columns.
    """

    def __init__(
        self,
        graph: Graph,
        query: Query | None = None,
        *,
        target: str | None = None,
        top: int | None = 50,
        min_count: int | None = None,
        min_support: float | None = None,
        max_edges: int | None = None,
        alpha: float = ALPHA,
        max_patterns: int = MAX_PATTERNS,
        max_embeddings: int = MAX_EMBEDDINGS,
    ) -> None:
        self.graph = graph
        self.query = query
        self.target = target
        self.top = top
        self.min_count = min_count
        self.min_support = min_support
        self.max_edges = max_edges
        self.alpha = alpha
        self.max_patterns = max_patterns
        self.max_embeddings = max_embeddings

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:  # noqa: N803
        """Mine the patterns that set the labels apart.

        Args:
            X: The ids of units, as a list or as a table of one column.
            y: Each one's label. Amounts are split at their median.

        Returns:
            The transformer.

        Raises:
            InputError: If the labels do not fit the units, or a setting is out of range.
        """
        units = _ids_of(X)
        labels = np.asarray(y)
        if labels.shape not in ((len(units),), (len(units), 1)):
            raise InputError(f"y must have one label for each of the {len(units):,} units.")
        steps = (self.query or Query).max_match_steps
        limits = self.max_edges, self.max_patterns, self.max_embeddings
        check_threshold(
            self.min_count, self.min_support, self.top, self.max_patterns, is_needed=False
        )
        check_alpha(self.alpha)
        self.patterns_ = mine_contrast(
            self.graph,
            self.query,
            MiningSettings.of("closed", *limits, steps),
            target=self.target,
            labels=pl.DataFrame({"unit": units, "label": label_text(labels.ravel())}),
            min_count=self.min_count,
            min_support=self.min_support,
            top=self.top,
            alpha=self.alpha,
            only_significant=self.top is None,
        )
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float64]:  # noqa: N803
        """Look for the patterns in some units of `graph`.

        Args:
            X: The ids of units, as a list or as a table of one column.

        Returns:
            A row for each unit and a column for each pattern, with 1 where the unit holds it.

        Raises:
            UnknownIdError: If an id is that of no unit.
        """
        check_is_fitted(self)
        return self.patterns_.apply(self.graph, _ids_of(X)).to_matrix().toarray()

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the columns.

        Args:
            input_features: Ignored.

        Returns:
            Each pattern's label and sentence.
        """
        check_is_fitted(self)
        return np.array([f"{one.label}: {one.text}" for one in self.patterns_], dtype=object)

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = True
        tags.input_tags.string = True
        tags.target_tags.required = True
        return tags


def _ids_of(units: ArrayLike) -> list[str]:
    ids = np.asarray(units, dtype=object)
    if ids.ndim == 0 or ids.size != len(ids):
        raise InputError(f"X must be one column of the ids of units, not of shape {ids.shape}.")
    return [id_text(one) for one in ids.ravel()]
