"""Models that predict ratings.

scale           the levels of the rating scale, taken from the data
rater           what every rating predictor implements
taste/          `taste-rating`, the default: a sum of offsets
rating_graph    `rating-graph`, the predictor of the 2021 paper
entropy         that paper's equations
usual           `usual-rating`, the baseline that ignores the item
"""
