"""The `taste` model: a score is the sum of a list of terms, with weights for each occasion.

Scoring
    scorer          `TasteScorer` tells the occasion, and adds up the terms. Start reading here.
    query           what the terms are asked: histories, an occasion and a time
    mix             the sum of the terms, with the weights of one occasion
    term            what a term implements, and what it is given
    terms/          the list, and a file for each term
    weighting       how much each past event counts, by its type, rating, count and age
    habits          how often and how long ago a user had each of their items
    repeat_wording  the sentence for that
    profile         the patterns that drive a user's list
    sparse_sums     kernels that add up the sparse rows of a history's items

Fitting
    settings        what a user may set
    traits          what kind of log it is, which decides the terms and the occasions
    config          the one stored config of all constants
    fitting         the steps of a fit
    type_weights    what views and carts are worth, from what they lead to
    network/        the training of the item embeddings and the weights of features
    examples        held-out choices for each occasion
    stacking        the weights of the terms, learned from those
    ranking_loss    the loss that stacking minimises
    sampling        a sample of users, where there are very many events
    audience_regression  the regressions behind the term for items with no events
    version_1       the parameters of an older file, mapped to today's terms
"""
