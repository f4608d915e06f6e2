"""The rules that speak for each answer to one query: from this node, where does this step lead?

Path rules have been counted beforehand. Value rules are far too many to store, and are counted as
the query needs them. Since the query says that its node has the step, a rule's count takes in only
the cases in which that end has it.

An answer's score is a noisy-or of its best few rules of each kind. Rules of one kind are far from
independent, so each further one counts for less.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float32, Float64, Int32, Ragged
from kgmotif.compiled import bare_kernel, contains, inlined
from kgmotif.mining.rules.following import (
    HUB_SIZE,
    Reach,
    before_middle,
    find_ends,
    find_middles,
    share_middles,
)
from kgmotif.mining.rules.implication import SMOOTHING
from kgmotif.mining.rules.links import NONE, Links, reached_by
from kgmotif.mining.rules.path_rules import PathCounts

BY_PATH = 0
"""A path leads from the query's node to the answer."""
BY_OWN_TRAIT = 1
"""Nodes with a trait of the query's node have the answer."""
BY_ANSWERS_TRAIT = 2
"""Nodes with a trait of the answer are answers."""
REASON_COLUMNS = ("kind", "source", "support", "count", "before", "middle")
"""An answer's best rule. Its `source` is a row of the path rules, or a trait."""
_KIND, _SOURCE, _SUPPORT, _COUNT, _BEFORE, _MIDDLE = range(len(REASON_COLUMNS))

# By kind. They were chosen on the validation splits of FB15k-237 and CoDEx-S together.
_WEIGHTS = (1.0, 0.5, 1.5)
_DISCOUNTS = (0.5, 0.3, 0.8)
_VOTES = 4
MAX_COUNTED = 50_000_000
"""The facts that one query may count for its own traits. Only a hub has so many."""


class Ballot(NamedTuple):
    """Room for answering queries, for one thread.

    Attributes:
        votes: For each node and kind of rule, the highest distinct scores, falling.
        highest: For each node, the highest of all. It is 0 for one with no vote.
        reasons: For each node with a vote, its `REASON_COLUMNS`.
        counts: A count for each node or trait. All are 0 between uses.
        counted: The nodes or traits whose count is not 0.
    """

    votes: Float32
    highest: Float32
    reasons: Int32
    counts: Int32
    counted: Int32

    @staticmethod
    def of(links: Links) -> "Ballot":
        """Room for a graph."""
        size = max(links.n_nodes, links.carriers.n_rows)
        return Ballot(
            votes=np.zeros((links.n_nodes, len(_WEIGHTS), _VOTES), np.float32),
            highest=np.zeros(links.n_nodes, np.float32),
            reasons=np.empty((links.n_nodes, len(REASON_COLUMNS)), np.int32),
            counts=np.zeros(size, np.int32),
            counted=np.empty(size, np.int32),
        )


@bare_kernel
def vote_by_paths(
    links: Links, start: int, rules: PathCounts, reach: Reach, ballot: Ballot, stop: Bool
) -> None:
    """Vote for the nodes that the rules' paths reach from the start."""
    paths = rules.paths
    n_middles = 0
    for rule in range(len(paths)):
        if rule == 0 or not share_middles(paths, rule - 1, rule):
            n_middles = find_middles(links, start, paths[rule], HUB_SIZE, reach)
        if n_middles == 0 or stop[0]:
            continue
        support = rules.supports[rule]
        count = rules.counts[rule]
        for place in range(find_ends(links, start, n_middles, paths[rule, 2], HUB_SIZE, reach)):
            end = reach.ends[place]
            if _vote(ballot, end, BY_PATH, rule, support, count):
                middle = reach.throughs[place]
                ballot.reasons[end, _BEFORE] = before_middle(reach, middle, end)
                ballot.reasons[end, _MIDDLE] = NONE if middle == start else middle


@bare_kernel
def vote_by_own_traits(links: Links, start: int, step: int, rows: Ragged, ballot: Ballot) -> None:
    """Vote for the answers of the nodes that share a trait with the start.

    `rows` are the step's facts. The start counts as having the step, so every answer that any node
    has gets a vote, by how common it is.
    """
    offsets, members = links.carriers
    having_step = len(links.steps.values) + step
    n_facts = 0
    # The place before the start's own traits stands for having the step.
    for place in range(links.traits.offsets[start] - 1, links.traits.offsets[start + 1]):
        is_prior = place < links.traits.offsets[start]
        trait = having_step if is_prior else links.traits.values[place]
        carriers = members[offsets[trait] : offsets[trait + 1]]
        if not is_prior and (trait in (having_step, _having_a_type(links)) or len(carriers) < 2):
            continue
        if n_facts > MAX_COUNTED:
            return
        n_counted, n_holders = _count_rows(rows, carriers, ballot)
        for answer in ballot.counted[:n_counted]:
            support = ballot.counts[answer]
            ballot.counts[answer] = 0
            n_facts += support
            if support >= 2 or is_prior:
                has_step = rows.offsets[answer + 1] > rows.offsets[answer]
                count = n_holders - (has_step and contains(carriers, answer))
                _vote(ballot, answer, BY_OWN_TRAIT, trait, support, count)


@bare_kernel
def vote_by_answers_traits(links: Links, start: int, step: int, ballot: Ballot) -> None:
    """Vote for the nodes that share a trait with two or more of the start's known answers."""
    offsets, members = links.carriers
    low, high = reached_by(links, start, step)
    n_counted, _ = _count_rows(links.traits, members[low:high], ballot)
    for trait in ballot.counted[:n_counted]:
        support = ballot.counts[trait]
        ballot.counts[trait] = 0
        if support >= 2 and trait != _having_a_type(links):
            carriers = members[offsets[trait] : offsets[trait + 1]]
            count = len(carriers) - contains(carriers, start)
            for answer in carriers:
                _vote(ballot, answer, BY_ANSWERS_TRAIT, trait, support, count)


@bare_kernel
def count_votes(ballot: Ballot, scores: Float64) -> None:
    """Write each node's score, and clear the votes."""
    for node in range(len(scores)):
        scores[node] = 0
        if ballot.highest[node] == 0:
            continue
        ballot.highest[node] = 0
        log_doubt = 0.0
        for kind in range(len(_WEIGHTS)):
            doubt = 1.0
            share = 1.0
            for place in range(_VOTES):
                doubt *= 1 - share * ballot.votes[node, kind, place]
                share *= _DISCOUNTS[kind]
                ballot.votes[node, kind, place] = 0
            if doubt < 1:
                log_doubt += _WEIGHTS[kind] * np.log(doubt)
        scores[node] = -np.expm1(log_doubt)


@inlined
def _having_a_type(links: Links) -> int:
    """The trait of having any class. It would make a town an answer to who is married."""
    return len(links.trait_steps) - 2


@inlined
def _count_rows(rows: Ragged, chosen: Int32, ballot: Ballot) -> tuple[int, int]:
    """Count the values of some rows. Return how many are distinct, and how many rows have any."""
    n_counted = 0
    n_filled = 0
    for row in chosen:
        n_filled += rows.offsets[row + 1] > rows.offsets[row]
        for value in rows.values[rows.offsets[row] : rows.offsets[row + 1]]:
            if ballot.counts[value] == 0:
                ballot.counted[n_counted] = value
                n_counted += 1
            ballot.counts[value] += 1
    return n_counted, n_filled


@inlined
def _vote(ballot: Ballot, node: int, kind: int, source: int, support: int, count: int) -> bool:
    """Enter a rule's score among a node's votes, and return whether it is the best so far.

    A score that is there already is most likely the same rule in other words, and is left out.
    """
    score = np.float32(support / (count + SMOOTHING))
    votes = ballot.votes
    place = _VOTES
    while place > 0 and votes[node, kind, place - 1] < score:
        place -= 1
    if place == _VOTES or (place > 0 and votes[node, kind, place - 1] == score):
        return False
    for lower in range(_VOTES - 1, place, -1):
        votes[node, kind, lower] = votes[node, kind, lower - 1]
    votes[node, kind, place] = score
    if score <= ballot.highest[node]:
        return False
    ballot.highest[node] = score
    ballot.reasons[node, _KIND] = kind
    ballot.reasons[node, _SOURCE] = source
    ballot.reasons[node, _SUPPORT] = support
    ballot.reasons[node, _COUNT] = count
    ballot.reasons[node, _BEFORE] = NONE
    ballot.reasons[node, _MIDDLE] = NONE
    return True
