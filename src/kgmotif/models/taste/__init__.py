"""The `taste` model: a score is the sum of a list of terms.

scorer      `TasteScorer` weighs a history's events, and adds up the terms
terms/      the list, and a file for each term
term        what a term implements, and what it is given
config      the user's settings, and the one stored config of all constants
weighting   how much each past event counts, by its rating, count and age
fitting     the two stages of a fit: before the held-out events, and on all events
stacking    the weight of each term, learned on the held-out events
network/    the training of the item embeddings
audience_regression     what an item's features predict of its audience, for cold-start items
"""
