"""Contrast patterns: those that set the units with a label apart from the others.

A pattern's *evidence* is `-ln p` by Fisher's test. Its *cost* is the log of the factor that
corrects that p-value for the search, and grows with its size. Its *score* is the one less the
other. The exact miners do the searching, under a bound on the evidence.

groups      which units have which labels
targets     the labels that a property of the graph gives
leaks       the properties and classes that would give the labels away
correction  the cost of each size of pattern
selection   the best patterns, each adding to those before it
search      one size after another, for as long as a larger pattern could be chosen
"""
