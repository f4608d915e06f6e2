"""`taste-rating`: a rating as a sum of offsets (biases), in the units of the scale.

offsets         what all users share: the offsets of items and of facts
factors         what they share beyond that: item factors
user_effects    one user's own offsets, solved from their ratings when they are asked for
levels          from an expected rating to a probability for each level
config          the one stored config of all constants
predictor       those parts, put together
fitting         choosing the regularisation on held-out ratings, and fitting on all
scorer          `TasteRatingScorer`
item_reasons    the reasons that are the same for everyone
user_reasons    the reasons that come from one user's ratings
comparison      the two figures that a reason quotes, and whether they bear it out
"""
