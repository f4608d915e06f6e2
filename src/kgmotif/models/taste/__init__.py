"""The default recommender: a sum of a prior, mined patterns and past items."""
