"""Each user's patterns, and the items that match them."""
