"""A fitted model, and the events, items and deletions that came after it."""
