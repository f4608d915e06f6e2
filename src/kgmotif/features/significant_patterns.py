"""The few patterns that set a user apart from the audience.

Candidates are the user's frequent features, and closed patterns of the most significant of them.
One stays if the user has it well above the audience's rate, and no stronger one rests on the same
items. Its strength is the log of that lift, smoothed, over the whole history and over its end.

Significance is the log-likelihood ratio of Dunning (1993), for Poisson counts. Inner features are
numbered within one user's `TransactionDatabase`, and outer ones are columns of the matrix.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Int64, Ragged
from kgmotif.compiled import bare_kernel, kernel, with_room
from kgmotif.features.index import find_matches
from kgmotif.features.rates import Rates
from kgmotif.mining.itemsets.closed import closed_itemsets
from kgmotif.mining.itemsets.database import (
    Itemsets,
    TransactionDatabase,
    frequent_facts,
    project,
    supporting_units,
)

MAX_FEATURES_A_PATTERN = 3


class SignificanceRules(NamedTuple):
    """The constants that choose a user's patterns, in a form that kernels take.

    Attributes:
        max_facts: The most features in a pattern.
        decay: What an item's recent weight is multiplied by for each later one.
        min_lift: The user must have a pattern this many times as often as the audience.
        min_log_likelihood_ratio: The least between the user's own rate and the audience's.
        shrinkage: Added to both sides of a lift, so that a rare feature gives no huge one.
        least_items_apart: A pattern needs this many items outside each stronger one.
        min_conjunction_count: The fewest items for a pattern of several features.
        conjunction_weight: Such a pattern is discounted, since its features also count alone.
        most_single_features: Only this many of the most significant features are candidates.
        most_features_to_combine: Only this many are combined.
    """

    max_facts: int = MAX_FEATURES_A_PATTERN
    decay: float = 0.9
    min_lift: float = 1.25
    min_log_likelihood_ratio: float = 0.3
    shrinkage: float = 0.3
    least_items_apart: int = 2
    min_conjunction_count: int = 3
    conjunction_weight: float = 0.6
    most_single_features: int = 500
    most_features_to_combine: int = 24


class SignificantPatterns(NamedTuple):
    """One user's patterns.

    Attributes:
        patterns: Their features and counts, strongest first.
        strengths: A row for each: its strength over the whole history, and over the recent part.
    """

    patterns: Itemsets
    strengths: Float64


class _Votes(NamedTuple):
    """What each item of a history says of its features: 1 if it is liked, and -1 if not.

    Attributes:
        by_item: A row for each: its vote, and its vote decayed by the number of later items.
        recent_total: The sum of the liked items' decayed votes.
    """

    by_item: Float64
    n_liked: int
    recent_total: float


@kernel
def significant_patterns(
    rates: Rates,
    items: Int32,
    is_liked: Bool,
    min_count: int,
    rules: SignificanceRules,
    scratch: Int32,
) -> SignificantPatterns:
    """The patterns of one user's `items`, which are oldest first.

    `scratch` holds a zero for each feature, before and after.
    """
    n_liked = 0
    for liked in is_liked:
        n_liked += liked
    features, counts = frequent_facts(rates.by_item, items, min_count, scratch)
    features, counts = _most_significant(rates, features, counts, n_liked, rules)
    database = project(rates.by_item, items, features, counts, scratch)
    candidates = _candidates(rates, items, database, counts, min_count, rules, scratch)
    return significant_among(candidates, database, rates, is_liked, min_count, rules)


@kernel
def significant_among(
    candidates: Ragged,
    database: TransactionDatabase,
    rates: Rates,
    is_liked: Bool,
    min_count: int,
    rules: SignificanceRules,
) -> SignificantPatterns:
    """The candidates that stay. They are sets of inner features of the history in `database`."""
    votes = _votes(is_liked, rules.decay)
    supporters = _supporters(candidates, database, len(is_liked))
    n_candidates = len(candidates.offsets) - 1
    strengths = np.zeros((n_candidates, 2))
    priority = np.zeros(n_candidates)
    is_spent = np.zeros(n_candidates, np.bool_)
    outer = np.empty(len(database.facts), np.int32)
    found = np.empty(len(rates.item_shares), np.int32)
    for pattern in range(n_candidates):
        inner = candidates.values[candidates.offsets[pattern] : candidates.offsets[pattern + 1]]
        positions = supporters.values[supporters.offsets[pattern] : supporters.offsets[pattern + 1]]
        count = 0.0
        recent_count = 0.0
        for position in positions:
            count += votes.by_item[position, 0]
            recent_count += votes.by_item[position, 1]
        for place in range(len(inner)):
            outer[place] = database.facts[inner[place]]
        share, n_matches = _share(rates, outer[: len(inner)], found)
        expected = _expected(votes.n_liked, share, n_matches)
        if count < min_count or not _log_likelihood_ratio(count, expected, rules) > 0:
            continue
        weight = _weight(inner, count, share, database, rates, rules)
        recent_expected = expected * votes.recent_total / votes.n_liked
        lift = (count + rules.shrinkage) / (expected + rules.shrinkage)
        recent_lift = (recent_count + rules.shrinkage) / (recent_expected + rules.shrinkage)
        strengths[pattern, 0] = weight * np.log(lift)
        strengths[pattern, 1] = weight * np.log(max(recent_lift, 1.0))
        priority[pattern] = -strengths[pattern, 0]
        is_spent[pattern] = n_matches <= len(positions)
    kept = _not_redundant(priority, supporters, candidates, is_spent, len(is_liked), rules)
    return _gather(database.facts, candidates, supporters, kept, strengths)


@kernel
def _votes(is_liked: Bool, decay: float) -> _Votes:
    by_item = np.empty((len(is_liked), 2))
    n_liked = 0
    recent_total = 0.0
    recency = 1.0
    for position in range(len(is_liked) - 1, -1, -1):
        by_item[position, 0] = 1.0 if is_liked[position] else -1.0
        by_item[position, 1] = by_item[position, 0] * recency
        if is_liked[position]:
            n_liked += 1
            recent_total += recency
        recency *= decay
    return _Votes(by_item, n_liked, recent_total)


@kernel
def _supporters(candidates: Ragged, database: TransactionDatabase, n_items: int) -> Ragged:
    """For each candidate, the positions in the history of the items that match it."""
    offsets = np.zeros(len(candidates.offsets), np.int64)
    positions = np.empty(64, np.int32)
    for pattern in range(len(offsets) - 1):
        inner = candidates.values[candidates.offsets[pattern] : candidates.offsets[pattern + 1]]
        start = offsets[pattern]
        positions = with_room(positions, start + n_items)
        offsets[pattern + 1] = start + supporting_units(database.by_fact, inner, positions[start:])
    return Ragged(offsets, positions)


@bare_kernel
def _weight(
    inner: Int32,
    count: float,
    share: float,
    database: TransactionDatabase,
    rates: Rates,
    rules: SignificanceRules,
) -> float:
    """The mean weight of a pattern's relations.

    That of several features is discounted, or 0 if the liking for one of them explains the count.
    """
    offsets = database.by_fact.offsets
    weight = 0.0
    highest_count_per_share = 0.0
    for feature in inner:
        outer = database.facts[feature]
        weight += rates.relation_weights[outer] / len(inner)
        count_per_share = (offsets[feature + 1] - offsets[feature]) / rates.feature_shares[outer]
        highest_count_per_share = max(highest_count_per_share, count_per_share)
    if len(inner) == 1:
        return weight
    if _log_likelihood_ratio(count, highest_count_per_share * share, rules) > 0:
        return weight * rules.conjunction_weight
    return 0.0


@kernel
def _expected(n_items: int, share: float, n_matches: int) -> float:
    """How many of `n_items` distinct choices would match by chance; never more than exist."""
    return float(n_matches * (1 - np.exp(-n_items * share / max(n_matches, 1))))


@kernel
def _log_likelihood_ratio(count: float, expected: float, rules: SignificanceRules) -> float:
    """That of a Poisson count's own rate against the expected one; 0 if it or the lift is low."""
    if not count >= rules.min_lift * expected > 0:
        return 0.0
    ratio = count * np.log(count / expected) - count + expected
    return ratio if ratio >= rules.min_log_likelihood_ratio else 0.0


@bare_kernel
def _share(rates: Rates, features: Int32, found: Int32) -> tuple[float, int]:
    """The audience's share of choices that have these features, and how many items do."""
    if len(features) == 1:
        return rates.feature_shares[features[0]], rates.feature_sizes[features[0]]
    share = 0.0
    n_matches = 0
    for item in found[: find_matches(rates.feature_index, features, found)]:
        share += rates.item_shares[item]
        n_matches += rates.item_shares[item] > 0
    return share, n_matches


@kernel
def _most_significant(
    rates: Rates, features: Int32, counts: Int32, n_liked: int, rules: SignificanceRules
) -> tuple[Int32, Int32]:
    """The best of these features, best first, and their counts."""
    keys = np.empty(len(features))
    places = np.empty(len(features), np.int64)
    size = 0
    for place in range(len(features)):
        feature = features[place]
        expected = _expected(n_liked, rates.feature_shares[feature], rates.feature_sizes[feature])
        ratio = _log_likelihood_ratio(float(counts[place]), expected, rules)
        merit = ratio * rates.relation_weights[feature]
        if merit > 0:
            # The feature's number breaks ties, so that the order of the history does not.
            keys[size] = feature * 1e-12 - round(merit, 4)
            places[size] = place
            size += 1
    order = np.argsort(keys[:size], kind="mergesort")[: rules.most_single_features]
    best_features = np.empty(len(order), np.int32)
    best_counts = np.empty(len(order), np.int32)
    for rank in range(len(order)):
        best_features[rank] = features[places[order[rank]]]
        best_counts[rank] = counts[places[order[rank]]]
    return best_features, best_counts


@kernel
def _candidates(
    rates: Rates,
    items: Int32,
    database: TransactionDatabase,
    counts: Int32,
    min_count: int,
    rules: SignificanceRules,
    scratch: Int32,
) -> Ragged:
    """Each of the database's features, then the closed patterns of its first few."""
    n_features = len(database.facts)
    first = np.empty(min(n_features, rules.most_features_to_combine), np.int32)
    for feature in range(len(first)):
        first[feature] = feature
    few = project(rates.by_item, items, database.facts[: len(first)], counts, scratch)
    closed = closed_itemsets(
        TransactionDatabase(first, few.by_unit, few.by_fact),
        max(min_count, rules.min_conjunction_count),
        rules.max_facts,
        int(rules.most_features_to_combine**MAX_FEATURES_A_PATTERN),
    ).facts
    offsets = np.zeros(n_features + len(closed.offsets), np.int64)
    values = np.empty(n_features + len(closed.values), np.int32)
    for feature in range(n_features):
        values[feature] = feature
        offsets[feature + 1] = feature + 1
    size = n_features
    for pattern in range(len(closed.offsets) - 1):
        features = closed.values[closed.offsets[pattern] : closed.offsets[pattern + 1]]
        if len(features) > 1:
            for place in range(len(features)):
                values[offsets[size] + place] = features[place]
            offsets[size + 1] = offsets[size] + len(features)
            size += 1
    return Ragged(offsets[: size + 1], values)


@kernel
def _not_redundant(
    priority: Float64,
    supporters: Ragged,
    candidates: Ragged,
    is_spent: Bool,
    n_items: int,
    rules: SignificanceRules,
) -> Int64:
    """The candidates that have a few items outside each stronger one, lowest `priority` first.

    A spent pattern (the user has all its matches) or a narrower one makes no other redundant,
    because it cannot speak for the other's unseen items.
    """
    offsets, positions = supporters
    kept = np.empty(len(priority), np.int64)
    n_kept = 0
    marks = np.full(n_items, -1, np.int64)
    for pattern in np.argsort(priority, kind="mergesort"):
        if priority[pattern] == 0:
            break
        count = offsets[pattern + 1] - offsets[pattern]
        size = candidates.offsets[pattern + 1] - candidates.offsets[pattern]
        for item in positions[offsets[pattern] : offsets[pattern + 1]]:
            marks[item] = pattern
        outside = count
        for stronger in kept[:n_kept]:
            items = positions[offsets[stronger] : offsets[stronger + 1]]
            is_narrower = candidates.offsets[stronger + 1] - candidates.offsets[stronger] > size
            is_only_spent = is_spent[stronger] and not is_spent[pattern]
            if is_narrower or is_only_spent or count - len(items) >= rules.least_items_apart:
                continue
            outside = count
            for item in items:
                outside -= marks[item] == pattern
            if outside < rules.least_items_apart:
                break
        if outside >= rules.least_items_apart:
            kept[n_kept] = pattern
            n_kept += 1
    return kept[:n_kept]


@kernel
def _gather(
    outer: Int32, candidates: Ragged, supporters: Ragged, kept: Int64, strengths: Float64
) -> SignificantPatterns:
    """The kept candidates, in outer features."""
    offsets = np.zeros(len(kept) + 1, np.int64)
    features = np.empty(len(candidates.values), np.int32)
    counts = np.empty(len(kept), np.int32)
    kept_strengths = np.empty((len(kept), 2))
    for row in range(len(kept)):
        pattern = kept[row]
        inner = candidates.values[candidates.offsets[pattern] : candidates.offsets[pattern + 1]]
        for place in range(len(inner)):
            features[offsets[row] + place] = outer[inner[place]]
        offsets[row + 1] = offsets[row] + len(inner)
        counts[row] = supporters.offsets[pattern + 1] - supporters.offsets[pattern]
        kept_strengths[row, 0] = strengths[pattern, 0]
        kept_strengths[row, 1] = strengths[pattern, 1]
    patterns = Itemsets(Ragged(offsets, features[: offsets[-1]]), counts)
    return SignificantPatterns(patterns, kept_strengths)
