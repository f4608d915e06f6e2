"""Frequent subgraph mining: from a graph and a query to shapes and their support.

It knows nothing of users, words or drawings. Start reading at `graph_database`.

A *unit* is a transaction: the small graph around one start node. A pattern's *support*, or count,
is the number of units in which it has an *embedding*: a one-to-one map of its nodes that keeps
labels and edges.

Cutting the graph into units
query               what the user asks for
proposal            a first query for an unknown graph
paths               the schema paths from the start class to the ends
resolved_query      the query with its names looked up and its paths found
units               the subgraph of each start node, found by the kernels of instance_paths
ladders             the hierarchies of concepts, transitive properties and classes
climbing            the kernel that climbs them
generalisations     facts put more generally, of which tops chooses the telling ones
leaves              those as nodes of units and patterns
labels              what the nodes of units stand for, with the subclasses that are tried
hierarchy           nodes with several classes, and facts with several properties
unit_definition     what the units hold, and so what a pattern leaves unsaid
graph_database      all the units, ready to be mined

Searching
settings            the method and the limits
subsumption         each method, on units with a hierarchy
methods             the choice of a route for the method and the units
arc_types           the one-edge patterns and their support
chunking            the greedy method, with its candidates and the pieces that it grows
exact/              all frequent or closed subgraphs, by gSpan
itemsets/           every method for units that are just sets of facts, by LCM
rules/              rules, the facts that they call for, and the units that break them
budget              a limit on the work of several exact searches together

Setting groups apart
contrast/           the best patterns of each label
bound               what lets the exact searches skip those that cannot be among them
fisher              Fisher's exact test
applying            looking for mined patterns in other units

Comparing graphs
graphs              many small graphs in flat arrays
matching            the units that support each pattern
backtracking        a quick first try at finding a pattern
isomorphism         one pattern in one graph, with the help of bipartite matching
weisfeiler_lehman   colour refinement, with the functions of hashing

The result
pattern_arrays      many patterns with their supporting units, as integers
shape               one pattern in the graph's terms
edge_lists          many patterns in the graph's terms, for tables
implication         which patterns imply which
lift                how much more frequent a pattern is than by chance
significance/       which patterns are more than chance, and a selection of those
"""
