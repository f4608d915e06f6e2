"""From the contributions to a score to the reasons that a person reads.

reasons     the entry: the reasons of some items for one user
gathered    the reasons that tell past items under the patterns that they share with an item
choosing    which contributions to show, and which to sum up as the rest
wording     the sentence for a past item, a pattern or a prior
results     `Reason`, `Note` and `Explanation`, as callers get them
why_not     the notes on what keeps an item off a list
"""
