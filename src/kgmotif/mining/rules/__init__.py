"""Rules: where a small pattern holds, one more fact tends to hold. Start reading at `implication`.

A *step* is a property, read forwards or backwards. A *trait* is a step to one given node, or to
any. A *path rule* concludes that the two ends of a path are joined, and a *value rule* that a node
with one trait has another. These are the rules of AnyBURL (Meilicke et al., 2019).

The graph and the rules, as integers
links           the facts by node and step, with types as one more property
implication     one rule, and a table of many
terms           a rule in the graph's own terms, and as a pattern
following       the nodes that a path reaches from one node
cases           the pairs to which one rule applies

Learning
discovery       the paths that join the two ends of a property's facts
path_rules      their counts, from a sample or in full
value_rules     the counts of pairs of traits

Listing
strong          all rules above a support and a confidence, and how surprising each is
tautologies     those that only repeat the ontology, and the properties that it only implies
selection       a short list of them that does not repeat itself
exceptions      the cases that break them: missing facts and likely errors

Answering
ballot          the best rules for each answer to one query
answers         the best answers to many queries
"""
