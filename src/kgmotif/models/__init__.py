"""Scorers: the arithmetic of every model, in inner indices. `recommend` puts the verbs on them.

scorer          the interface: `learn`, `scores` and `contributions`
user_batch      the histories that a scorer is asked about
contributions   the parts of a score, keyed by past item, by pattern or by the item alone
listed_items    several people's lists, whose contributions are worked out together
taste/          the default model, as a list of terms
rating/         the models that predict ratings
profile_net/    the network of the 2023 paper
popularity, trending, own_frequent, item_knn, ease      the baselines
neighbours      a sparse matrix of the items that are chosen together
sparse_ease     a sparse regression of each item on those
ranking         the best few of many scores
storage, migrations             the model file, and its older versions
derived_state   what the file of a large catalogue stores for a quick first answer
"""
