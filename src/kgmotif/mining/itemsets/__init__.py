"""Frequent itemset mining: the fast route for units that are one root with concrete leaves.

Such a unit is just a transaction, a set of facts, and a pattern is a subset, so no graph matching
is needed. What that literature calls an item is a *fact* here, since items are what is recommended.

stars       which units are sets of facts, and their patterns as graphs again
methods     each mining method, within its limits
database    the transactions, projected onto their frequent facts
exact       all frequent itemsets or the closed ones, by LCM
chunking    the greedy method
"""
