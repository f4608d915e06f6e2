"""What a caller can change about one call.

options         the keywords, and their checks
names           from a name such as "genre=Crime" to features
word_names      the same for words, such as "in_title=lunch bag"
path_names      the same for paths, such as "director/born_in=Korea"
value_index     facts by their value, and values like a mistyped one
selection       the items that such a name holds of
grammar         a filter's text, divided at "or" and "&"
comparisons     the items whose numbers or dates pass a test such as "price<5"
matching        the items that a whole filter matches
filters         `require`, `exclude` and the retired items
reweighing      `mute` and `boost`
ignoring        `ignore`
diversity       re-ranking for variety
steered_scorer  a scorer with all of those applied
"""
