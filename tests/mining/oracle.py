"""Small graphs, and slow but plain versions of the miner's steps to check it against."""

from collections import Counter
from itertools import combinations

import networkx as nx
import polars as pl
from hypothesis import strategies as st
from networkx.algorithms.isomorphism import DiGraphMatcher

from kgmotif.data.graph import Graph
from kgmotif.mining.paths import ANY_CLASS, find_paths
from kgmotif.mining.query import Query


def rows_of(text):
    """Triples from "a p b; a q c d", where "a q c d" is short for two."""
    lines = [line.split() for line in text.replace("\n", ";").split(";") if line.strip()]
    return [(line[0], line[1], object_) for line in lines for object_ in line[2:]]


def graph_of(rows):
    rows = rows_of(rows) if isinstance(rows, str) else rows
    columns = dict.fromkeys(["subject", "predicate", "object"], pl.String)
    return Graph.read(pl.DataFrame(rows, columns, orient="row"))


def labelled_graph(labels, edges):
    """Parallel edges become one, with a set of properties."""
    graph = nx.DiGraph()
    for source, predicate, target in edges:
        known = graph.get_edge_data(source, target, {"properties": set()})["properties"]
        graph.add_edge(source, target, properties=known | {predicate})
    nx.set_node_attributes(graph, labels, "label")
    return graph


def as_networkx(pattern):
    """A node's label is a sorted tuple: of "?Class", of "!Class" for the start, or of its id."""
    labels = {}
    for index, node in enumerate(pattern.nodes):
        sign = "!" if pattern.has_start and index == 0 else "?"
        classes = sorted(sign + name for name in pattern.shape.classes_of(index))
        labels[index] = tuple(classes) if node.abstract else (node.term,)
    return labelled_graph(labels, pattern.shape.facts)


def facts_of(pattern):
    """A pattern's edges as sorted text. Abstract nodes of one class are not told apart."""
    names = ["?" * node.abstract + node.term for node in pattern.nodes]
    return sorted(f"{names[s]} {predicate} {names[t]}" for s, predicate, t in pattern.edges)


def contains(graph, pattern):
    return DiGraphMatcher(
        graph,
        pattern,
        node_match=lambda big, small: set(big["label"]) >= set(small["label"]),
        edge_match=lambda big, small: big["properties"] >= small["properties"],
    ).subgraph_is_monomorphic()


def isomorphic(first, second):
    return nx.is_isomorphic(first, second, node_match=dict.__eq__, edge_match=dict.__eq__)


def plain_units(graph, query):
    """Each start node's unit, by listing its instance paths one at a time.

    A node's label holds all that it can stand for.
    """
    schema = graph.schema
    members = {
        name: set(graph.nodes.take(schema.members(index)))
        for index, name in enumerate(schema.classes.text)
    }
    barred = set().union(*(members[name] for name in query.exclude_classes))
    facts = [fact for fact in graph.triples().rows() if fact[0] != fact[2]]

    def walks(node, steps):
        if not steps:
            yield []
            return
        property_, forward, reaches = steps[0]
        for fact in facts:
            near, predicate, far = fact if forward else fact[::-1]
            fits = reaches == ANY_CLASS or far in members[schema.classes[reaches]]
            if (near, predicate) == (node, graph.properties[property_]) and fits:
                yield from ([fact, *rest] for rest in walks(far, steps[1:]) if far not in barred)

    steps = [path.steps for path in find_paths(schema, query)]
    edges_of = {}
    for root in members[query.start]:
        edges = {fact for path in steps for walk in walks(root, path) for fact in walk}
        if query.all_edges:
            nodes = ends_of(edges)
            allowed = (fact for fact in facts if fact[1] not in query.exclude_properties)
            edges = {fact for fact in allowed if {fact[0], fact[2]} <= nodes}
        edges_of[root] = edges

    def labelling(named, nodes):
        """The named classes, or the deepest class within them of each node."""
        if not query.specific_types:
            return set(named)
        within = set().union(*(members[name] for name in named))
        keys = schema.named_after >= 0, -schema.ancestors.lengths, schema.classes.text
        depths = zip(*keys, strict=True)
        order = [name for *_, name in sorted(depths) if members[name] <= within]
        return {next(name for name in order if node in members[name]) for node in nodes & within}

    inner = set().union(*(ends_of(edges) - {root} for root, edges in edges_of.items()))
    if not query.abstract_start:
        inner |= members[query.start]
    classes = {"?": labelling(query.abstract, inner)}
    classes["!"] = labelling([query.start], members[query.start])

    def label(node, root):
        sign = "!" if node == root and query.abstract_start else "?"
        held = sorted(sign + name for name in classes[sign] if node in members[name])
        return tuple(held or [node])

    return {
        root: labelled_graph({node: label(node, root) for node in ends_of(edges)}, edges)
        for root, edges in edges_of.items()
    }


def ends_of(edges):
    return {node for source, _, target in edges for node in (source, target)}


def plain_chunks(units, min_count):
    """Chunking by a full recount at each step, for units in which no label repeats.

    There a chunk is just its set of labelled edges. Names must sort as their indices do.
    """
    waiting = [
        {
            (unit.nodes[source]["label"][0], predicate, unit.nodes[target]["label"][0])
            for source, target, predicates in unit.edges(data="properties")
            for predicate in predicates
        }
        for unit in units
    ]
    pieces = [{} for _ in units]

    def candidate(edge, piece):
        return edge, piece.get(edge[0], frozenset()), piece.get(edge[2], frozenset())

    while True:
        pairs = list(zip(waiting, pieces, strict=True))
        counts = Counter(candidate(edge, piece) for edges, piece in pairs for edge in edges)
        ranked = [
            ((-count, -len(left | right), edge[1], edge[0], edge[2]), (edge, left, right))
            for (edge, left, right), count in counts.items()
            if count >= min_count
        ]
        if not ranked:
            return {chunk for piece in pieces for chunk in piece.values()}
        edge, left, right = best = min(ranked, key=lambda entry: entry[0])[1]
        chunk = left | right | {edge}
        for edges, piece in pairs:
            if edge in edges and candidate(edge, piece) == best:
                edges.remove(edge)
                piece.update({node: chunk for fact in chunk for node in (fact[0], fact[2])})


def plain_itemsets(baskets, min_count, method, max_size=None):
    """The count of every frequent or closed set, by listing each basket's subsets."""
    counts = Counter(
        frozenset(subset)
        for basket in baskets
        for size in range(1, (max_size or len(basket)) + 1)
        for subset in combinations(basket, size)
    )
    frequent = {facts: count for facts, count in counts.items() if count >= min_count}
    return {
        facts: count
        for facts, count in frequent.items()
        if method == "all" or not any(facts < other and count == n for other, n in frequent.items())
    }


@st.composite
def random_rows(draw):
    """Cycles, self-loops, parallel edges, subclasses, and nodes with several types or none."""
    random = draw(st.randoms(use_true_random=True))
    nodes = [f"n{index}" for index in range(random.randint(5, 11))]
    rows = [("C", "subClassOf", "B"), ("n0", "type", "A"), ("n1", "type", "B"), ("n2", "type", "C")]
    rows += [("r", "rdfs:range", "B")] * random.randint(0, 1)
    for node in nodes[3:]:
        types = random.choice(["A", "A", "A", "B", "B", "C", "AB", ""])
        rows += [(node, "type", name) for name in types]
    predicates = [*"pqr", *random.choices("ppqr", k=random.randint(len(nodes), 2 * len(nodes)))]
    return rows + [(random.choice(nodes), name, random.choice(nodes)) for name in predicates]


@st.composite
def random_queries(draw):
    random = draw(st.randoms(use_true_random=True))
    abstract = random.sample("ABC", random.randint(0, 3))
    return Query(
        "A",
        ends=random.sample("ABC", random.randint(0, 2)),
        abstract=abstract,
        exclude_classes=random.choice([[], [], [], ["C"]]),
        exclude_properties=random.choice([[], [], [], ["q"]]),
        max_depth=random.choice([None, 2, 2, 3]),
        abstract_start="A" in abstract or random.random() < 0.8,
        specific_types=random.random() < 0.3,
        all_edges=random.random() < 0.3,
        generalise=False,
    )
