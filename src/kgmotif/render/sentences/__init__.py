"""A pattern as a sentence.

The sentence follows a breadth-first tree from the first abstract node, and what is said of a
deeper node stands in brackets. An edge that closes a cycle refers back to a concrete node by its
label and to an abstract one by a letter. Siblings that read the same are counted.

A sentence says all that its count asks for: that a structure lies elsewhere in the unit, that a
part must lie on the unit's paths, and that two nodes must differ.

sentence    the whole sentence. Start reading here.
anchoring   how the parts that a pattern does not join to the start belong to the unit
outline     the tree: which node's description tells which edge
clauses     the words for each node of the tree
lists       several nodes as a list, with those that read the same counted
generalised the words for a fact put more generally
caveats     what must be added so that the words mean no more than the pattern
lexicon     the words for a graph's classes and properties
nouns       the words for members of a class
rule        a rule, or one fact, as a sentence
"""

from kgmotif.render.sentences.nouns import plural_of
from kgmotif.render.sentences.sentence import as_sentence, phrase_of, sentence_of

__all__ = ["as_sentence", "phrase_of", "plural_of", "sentence_of"]
