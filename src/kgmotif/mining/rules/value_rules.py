"""The counts of value rules. A rule's support is the number of nodes that have both its traits."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from kgmotif.advice import advice
from kgmotif.arrays import Bool
from kgmotif.compiled import in_threads, slices
from kgmotif.errors import LimitError
from kgmotif.mining.rules.links import NONE, Links

MAX_TRAIT_PAIRS = 5_000_000_000
"""The pairs of frequent traits, summed over all nodes, that may be counted."""
_CELLS_A_PART = 4_000_000


def value_rules(
    links: Links, bodies: Bool, heads: Bool, min_support: int, min_confidence: float
) -> Iterator[pl.DataFrame]:
    """All value rules that reach a support and a confidence, a part at a time.

    Args:
        bodies: For each trait, whether a rule may start from it.
        heads: For each trait, whether a rule may conclude it. It must be among the bodies.

    Yields:
        The columns of `RULE_SCHEMA`, `support`, `count` and `chance`. That is the higher of two
        shares that have the conclusion: among the nodes that it could be said of, and among those
        with the path's step, if the rule asks where that leads.
    """
    sizes = links.carriers.lengths
    is_frequent = sizes >= min_support
    is_counted = is_frequent & (bodies | (links.trait_values == NONE))
    traits = links.traits.keep(is_counted[links.traits.values])
    _check_cost(int(traits.lengths @ traits.keep(heads[traits.values]).lengths), min_support)
    matrix = traits.to_scipy(np.ones(len(traits.values)), len(sizes))
    by_trait = matrix.T.tocsr()
    concluded = np.flatnonzero(heads & is_frequent)
    held = traits.pair_keys
    having_step = len(links.steps.values) + links.trait_steps
    # Having a type, or a property's only value, is all that there is to say: all nodes compare.
    says_all = (links.trait_steps == links.type_step) | (sizes == sizes[having_step])
    n_comparable = np.where(says_all, np.count_nonzero(~links.is_value), sizes[having_step])

    def rules_of(part: slice) -> pl.DataFrame:
        together = by_trait[concluded[part]] @ matrix
        together.sort_indices()
        head = np.repeat(concluded[part], np.diff(together.indptr))
        body = together.indices.astype(np.int64)
        pairs = head << 32 | body
        # The count may yet lose one node: a rule's value is no case of it.
        may_pass = together.data >= np.maximum(min_support, min_confidence * (sizes[body] - 1) - 1)
        kept = np.flatnonzero(
            may_pass & bodies[body] & (body != head) & (body != having_step[head])
        )
        head = head[kept]
        body = body[kept]
        value = links.trait_values[head]
        own_keys = value.astype(np.int64) << 32 | body
        is_own = held[np.minimum(np.searchsorted(held, own_keys), len(held) - 1)] == own_keys
        general = having_step[body]
        with_general = together.data[np.searchsorted(pairs, head << 32 | general)]
        chance = np.maximum(
            sizes[head] / n_comparable[head],
            np.where(general == body, 0, with_general / sizes[general]),
        )
        no_steps = np.full(len(kept), NONE, np.int32)
        rules = {
            "head": links.trait_steps[head],
            "value": value,
            "first": no_steps,
            "second": no_steps,
            "last": links.trait_steps[body],
            "condition": links.trait_values[body],
            "support": together.data[kept].astype(np.int64),
            "count": sizes[body] - is_own,
            "chance": chance,
        }
        return pl.DataFrame(rules)

    n_bodies = max(int(is_counted.sum()), 1)
    parts = slices(len(concluded), max(_CELLS_A_PART // n_bodies, 1))
    return in_threads(rules_of, parts, "Counting rules to values")


def _check_cost(n_pairs: int, min_support: int) -> None:
    if n_pairs > MAX_TRAIT_PAIRS:
        raise LimitError(
            advice(
                "The nodes have {n_pairs:,} pairs of facts that {min_support:,} or more share, and "
                "at most {limit:,} are counted. Raise {--min-support}.",
                n_pairs=n_pairs,
                min_support=min_support,
                limit=MAX_TRAIT_PAIRS,
            )
        )
