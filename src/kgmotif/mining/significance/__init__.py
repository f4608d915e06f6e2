"""Which patterns are more than chance, and a selection of those that says nothing twice.

A pattern is read as a tree from its start. Where the tree *forks*, it asks several *conditions* of
one node: "has producer George" and "has a track by Paul" of an album, or two writers of a song. The
pattern is significant if at every fork, however the conditions are split in two, more nodes meet
both halves than chance would give. So a lone fact is never significant, nor is a significant
pattern with an independent fact added.

Three things are not left to pass for a discovery:

- The search. Each test is held to a share of `alpha`, and the shares of all tests that could ever
  be made add up to at most 1. So it does not matter how the patterns were picked.
- Size. Someone with a hundred papers has one on every topic, so nodes are compared only with those
  that have about as many paths of the same kind. A mere number of tracks then says nothing.
- Sharing. A paper is one observation, however many authors' units hold it.

trees       a pattern as a tree of conditions
population  the distinct nodes of the units, and which of them meet a condition
restating   the conditions that one fact can meet together
tails       the p-value of Fisher's exact test, in strata
forks       the test of a pattern
selection   the significant patterns that differ from each other

References: Webb, "Self-sufficient itemsets", for the splits. Genovese, Roeder and Wasserman, "False
discovery control with p-value weighting", for the weighted Bonferroni correction.
"""
