"""Rules by brute force, over facts as a set of triples of text."""

from collections import defaultdict

import polars as pl

import kgmotif as km


def table_of(rows):
    schema = dict.fromkeys(["subject", "predicate", "object"], pl.String)
    return pl.DataFrame(list(rows), schema, orient="row")


def graph_of(rows):
    return km.Graph.read(table_of(rows))


def leaving(facts):
    """For each node, its (step, other node). A step is a property and whether it is forwards."""
    hops = defaultdict(set)
    for subject, predicate, object_ in facts:
        if subject != object_:
            hops[subject].add(((predicate, True), object_))
            hops[object_].add(((predicate, False), subject))
    return hops


def pairs_by_path(facts):
    """The ends of all walks of up to three steps through distinct nodes, by their steps."""
    hops = leaving(facts)
    pairs = defaultdict(set)
    walks = [((), (node,)) for node in hops]
    for steps, nodes in walks:
        for step, other in hops[nodes[-1]] if len(steps) < 3 else ():
            if other not in nodes:
                walks.append(((*steps, step), (*nodes, other)))
                pairs[*steps, step].add((nodes[0], other))
    return pairs


def carriers_by_trait(facts):
    """The nodes with each (step, node), and each (step, None)."""
    carriers = defaultdict(set)
    for node, hops in leaving(facts).items():
        for step, other in hops:
            carriers[step, other].add(node)
            carriers[step, None].add(node)
    return carriers


def people(n_people=60):
    """Simulated people who have their birthplace's nationality. p0 has none, and p1 another."""
    facts = [(f"city{number}", "country", f"land{number % 5}") for number in range(10)]
    for number in range(n_people):
        facts += [
            (f"p{number}", "type", "Person"),
            (f"p{number}", "birthplace", f"city{number % 10}"),
        ]
        if number > 1:
            facts.append((f"p{number}", "nationality", f"land{number % 5}"))
    return [*facts, ("p1", "nationality", "land4")]
