"""From the contributions to a score to the reasons that a person reads.

reasons     the entry: the reasons of some people's lists
gathered    the reasons that tell past items under the patterns that they share with an item
choosing    which contributions to show, and which to sum up as the rest
wording     the sentence for a past item, a pattern or a prior
table       the reasons of many items in columns, and as objects, dictionaries or a column
results     `Reason`, `Note` and `Explanation`, as callers get them
why_not     the notes on what keeps an item off a list
"""
