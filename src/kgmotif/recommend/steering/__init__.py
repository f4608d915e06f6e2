"""What a caller can change about one call.

options         the keywords, and their checks
names           from a name such as "genre=Crime" to features
selection       the items that such a name holds of
filters         `require` and `exclude`
reweighing      `mute` and `boost`
diversity       re-ranking for variety
steered_scorer  a scorer with all of those applied
"""
