"""What kgmotif knows, in memory: a graph, events, and the dataset that joins them. `io` reads them.

dataset             `Dataset`: the events, the graph and the catalogue
ids                 between callers' ids and inner indices
text_lookup         finding a few among very many texts
spellings           ids that differ only in how they are spelt
summary             counts of what was read
event_summary       counts of a log's types, orders and repeats
inferred            how item and user tables were understood
growing             a dataset with more items and facts
retiring            a dataset with items that no list shows

interactions        `Interactions`: the event log
stored_events       the log as a model file stores it
event_types         views, purchases and the other types of events
choices             which events are real choices
period              when a log starts and ends, without stray dates
orders              which events are one order
returns             the rule for events that undo others
repeated_items      the rule for an item that a user has several times
ratings             whether numbers are ratings, counts or codes for none
users               facts about users

graph               `Graph`: facts, coded as integers
graph_tables        the columns of its tables
texts               items' titles and descriptions, and what counts as a word
label_index         finds labels by what a person types
levels              the levels of a path of categories
terms               standard namespaces, and the short names of terms
vocabulary          what a graph declares of its classes and properties
names               from a name that a user gives to a class or property
schema              classes, their members and the properties between them
schema_inference    how those are inferred
superproperties     the facts that repeat others under a superproperty
"""
