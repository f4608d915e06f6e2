"""`taste-rating`: a rating as a sum of offsets, in stars."""
