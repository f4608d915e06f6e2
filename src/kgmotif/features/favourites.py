"""The few patterns that say something about a user.

Candidates are the user's frequent facts, and closed patterns of the most surprising of them. One
stays if the user has it well above the audience's rate, and no stronger one rests on the same
items. Its strength is the log of that lift, smoothed, over the whole history and over its end.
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

MAX_FACTS_A_PATTERN = 3


class FavouriteRules(NamedTuple):
    """The constants that choose a user's patterns, in a form that kernels take.

    Attributes:
        max_facts: The most facts in a pattern.
        decay: What an item's recent weight is multiplied by for each later one.
        min_lift: The user must have a pattern this many times as often as the audience.
        min_log_likelihood_ratio: The least between the user's own rate and the audience's.
        shrinkage: Added to both sides of a lift, so that two items of a rare fact give no huge one.
        least_items_apart: A pattern needs this many items outside each stronger one.
        min_conjunction_count: The fewest items for a pattern of several facts.
        conjunction_weight: Such a pattern is discounted, since its facts also count on their own.
        most_single_facts: Only this many of the most surprising facts are candidates.
        most_facts_to_combine: Only this many are combined.
    """

    max_facts: int = MAX_FACTS_A_PATTERN
    decay: float = 0.9
    min_lift: float = 1.25
    min_log_likelihood_ratio: float = 0.3
    shrinkage: float = 0.3
    least_items_apart: int = 2
    min_conjunction_count: int = 3
    conjunction_weight: float = 0.6
    most_single_facts: int = 500
    most_facts_to_combine: int = 24


class Favourites(NamedTuple):
    """Patterns with their counts, and two strengths for each."""

    patterns: Itemsets
    strengths: Float64


@kernel
def favourite_patterns(
    rates: Rates,
    items: Int32,
    is_liked: Bool,
    min_count: int,
    rules: FavouriteRules,
    scratch: Int32,
) -> Favourites:
    """`items` are one user's, oldest first.

    `scratch` holds a zero for each fact, before and after.
    """
    n_liked = 0
    for liked in is_liked:
        n_liked += liked
    facts, counts = frequent_facts(rates.by_item, items, min_count, scratch)
    facts, counts = _most_surprising(rates, facts, counts, n_liked, rules)
    database = project(rates.by_item, items, facts, counts, scratch)
    candidates = _candidates(rates, items, database, counts, min_count, rules, scratch)
    return favourites_among(candidates, database, rates, is_liked, min_count, rules)


@kernel
def favourites_among(
    candidates: Ragged,
    database: TransactionDatabase,
    rates: Rates,
    is_liked: Bool,
    min_count: int,
    rules: FavouriteRules,
) -> Favourites:
    """`database` holds the history, and `candidates` are sets of its inner facts."""
    n_items, facts, fact_offsets = len(is_liked), database.facts, database.by_fact.offsets
    # An item rated poorly votes against its facts.
    votes, n_liked, recent_total, recency = np.empty((n_items, 2)), 0, 0.0, 1.0
    for position in range(n_items - 1, -1, -1):
        votes[position, 0] = 1.0 if is_liked[position] else -1.0
        votes[position, 1] = votes[position, 0] * recency
        n_liked += is_liked[position]
        recent_total += is_liked[position] * recency
        recency *= rules.decay

    n_candidates = len(candidates.offsets) - 1
    strengths, priority = np.zeros((n_candidates, 2)), np.zeros(n_candidates)
    is_spent = np.zeros(n_candidates, np.bool_)
    own_offsets, own = np.zeros(n_candidates + 1, np.int64), np.empty(64, np.int32)
    outer, found = (
        np.empty(len(facts), np.int32),
        np.empty(len(rates.item_shares), np.int32),
    )
    for pattern in range(n_candidates):
        inner = candidates.values[candidates.offsets[pattern] : candidates.offsets[pattern + 1]]
        start = own_offsets[pattern]
        own = with_room(own, start + n_items)
        end = own_offsets[pattern + 1] = start + supporting_units(
            database.by_fact, inner, own[start:]
        )
        count = recent_count = salience = by_one_fact = 0.0
        for position in own[start:end]:
            count += votes[position, 0]
            recent_count += votes[position, 1]
        for position in range(len(inner)):
            fact = outer[position] = facts[inner[position]]
            salience += rates.salience[fact] / len(inner)
            fact_count = fact_offsets[inner[position] + 1] - fact_offsets[inner[position]]
            by_one_fact = max(by_one_fact, fact_count / rates.fact_shares[fact])
        share, n_matches = _share(rates, outer[: len(inner)], found)
        expected = _expected(n_liked, share, n_matches)
        if len(inner) > 1:
            salience *= rules.conjunction_weight * (
                _surprise(count, by_one_fact * share, rules) > 0
            )
        if count >= min_count and _surprise(count, expected, rules) > 0:
            recent_lift = (recent_count + rules.shrinkage) / (
                expected * recent_total / n_liked + rules.shrinkage
            )
            strengths[pattern, 0] = salience * np.log(
                (count + rules.shrinkage) / (expected + rules.shrinkage)
            )
            strengths[pattern, 1] = salience * np.log(max(recent_lift, 1.0))
            priority[pattern] = -strengths[pattern, 0]
            is_spent[pattern] = n_matches <= end - start

    order = np.argsort(priority, kind="mergesort")
    kept = _not_implied(
        order, priority, Ragged(own_offsets, own), candidates, is_spent, n_items, rules
    )
    return _gather(facts, candidates, own_offsets, kept, strengths)


@kernel
def _expected(n_items: int, share: float, n_matches: int) -> float:
    """How many of `n_items` distinct choices would match by chance; never more than exist."""
    return float(n_matches * (1 - np.exp(-n_items * share / max(n_matches, 1))))


@kernel
def _surprise(count: float, expected: float, rules: FavouriteRules) -> float:
    """The Poisson log likelihood ratio, or 0 if it or the lift is too low."""
    if not count >= rules.min_lift * expected > 0:
        return 0.0
    surprise = count * np.log(count / expected) - count + expected
    return surprise if surprise >= rules.min_log_likelihood_ratio else 0.0


@bare_kernel
def _share(rates: Rates, facts: Int32, found: Int32) -> tuple[float, int]:
    """The audience's share of choices that have these facts, and how many items do."""
    if len(facts) == 1:
        return rates.fact_shares[facts[0]], rates.fact_sizes[facts[0]]
    share, n_matches = 0.0, 0
    for item in found[: find_matches(rates.fact_index, facts, found)]:
        share += rates.item_shares[item]
        n_matches += rates.item_shares[item] > 0
    return share, n_matches


@kernel
def _most_surprising(
    rates: Rates, facts: Int32, counts: Int32, n_liked: int, rules: FavouriteRules
) -> tuple[Int32, Int32]:
    keys, places, size = np.empty(len(facts)), np.empty(len(facts), np.int64), 0
    for place in range(len(facts)):
        share, n_matches = rates.fact_shares[facts[place]], rates.fact_sizes[facts[place]]
        surprise = _surprise(float(counts[place]), _expected(n_liked, share, n_matches), rules)
        # The fact's number breaks ties, so that the order of the history does not.
        keys[size] = facts[place] * 1e-12 - round(surprise * rates.salience[facts[place]], 4)
        places[size] = place
        size += surprise * rates.salience[facts[place]] > 0
    order = np.argsort(keys[:size], kind="mergesort")[: rules.most_single_facts]
    best_facts, best_counts = np.empty(len(order), np.int32), np.empty(len(order), np.int32)
    for rank in range(len(order)):
        best_facts[rank], best_counts[rank] = (
            facts[places[order[rank]]],
            counts[places[order[rank]]],
        )
    return best_facts, best_counts


@kernel
def _candidates(
    rates: Rates,
    items: Int32,
    database: TransactionDatabase,
    counts: Int32,
    min_count: int,
    rules: FavouriteRules,
    scratch: Int32,
) -> Ragged:
    """Each of the database's facts, then the closed patterns of its first few."""
    n_facts = len(database.facts)
    first = np.empty(min(n_facts, rules.most_facts_to_combine), np.int32)
    for fact in range(len(first)):
        first[fact] = fact
    few = project(rates.by_item, items, database.facts[: len(first)], counts, scratch)
    closed = closed_itemsets(
        TransactionDatabase(first, few.by_unit, few.by_fact),
        max(min_count, rules.min_conjunction_count),
        rules.max_facts,
        int(rules.most_facts_to_combine**MAX_FACTS_A_PATTERN),
    ).facts
    offsets = np.zeros(n_facts + len(closed.offsets), np.int64)
    values = np.empty(n_facts + len(closed.values), np.int32)
    for fact in range(n_facts):
        values[fact], offsets[fact + 1] = fact, fact + 1
    size = n_facts
    for pattern in range(len(closed.offsets) - 1):
        facts = closed.values[closed.offsets[pattern] : closed.offsets[pattern + 1]]
        if len(facts) > 1:
            for position in range(len(facts)):
                values[offsets[size] + position] = facts[position]
            offsets[size + 1] = offsets[size] + len(facts)
            size += 1
    return Ragged(offsets[: size + 1], values)


@kernel
def _not_implied(
    order: Int64,
    priority: Float64,
    own: Ragged,
    facts: Ragged,
    is_spent: Bool,
    n_items: int,
    rules: FavouriteRules,
) -> Int64:
    """Keep a pattern only if it has a few items outside each stronger one.

    A spent pattern (the user has all its matches) or a narrower one implies nothing, because it
    cannot speak for the other's unseen items.
    """
    kept, n_kept, marks = np.empty(len(order), np.int64), 0, np.full(n_items, -1, np.int64)
    for pattern in order:
        if priority[pattern] == 0:
            break
        count = own.offsets[pattern + 1] - own.offsets[pattern]
        n_facts = facts.offsets[pattern + 1] - facts.offsets[pattern]
        for item in own.values[own.offsets[pattern] : own.offsets[pattern + 1]]:
            marks[item] = pattern
        outside = count
        for stronger in kept[:n_kept]:
            items = own.values[own.offsets[stronger] : own.offsets[stronger + 1]]
            is_narrower = facts.offsets[stronger + 1] - facts.offsets[stronger] > n_facts
            if (
                is_narrower
                or is_spent[stronger] > is_spent[pattern]
                or count - len(items) >= rules.least_items_apart
            ):
                continue
            outside = count
            for item in items:
                outside -= marks[item] == pattern
            if outside < rules.least_items_apart:
                break
        kept[n_kept] = pattern
        n_kept += outside >= rules.least_items_apart
    return kept[:n_kept]


@kernel
def _gather(
    outer: Int32,
    candidates: Ragged,
    own_offsets: Int64,
    kept: Int64,
    strengths: Float64,
) -> Favourites:
    offsets, facts = np.zeros(len(kept) + 1, np.int64), np.empty(len(candidates.values), np.int32)
    kept_strengths, counts = np.empty((len(kept), 2)), np.empty(len(kept), np.int32)
    for row in range(len(kept)):
        pattern, end = kept[row], offsets[row]
        counts[row] = own_offsets[pattern + 1] - own_offsets[pattern]
        for inner in candidates.values[
            candidates.offsets[pattern] : candidates.offsets[pattern + 1]
        ]:
            facts[end] = outer[inner]
            end += 1
        offsets[row + 1] = end
        kept_strengths[row, 0], kept_strengths[row, 1] = (
            strengths[pattern, 0],
            strengths[pattern, 1],
        )
    return Favourites(Itemsets(Ragged(offsets, facts[: offsets[-1]]), counts), kept_strengths)
