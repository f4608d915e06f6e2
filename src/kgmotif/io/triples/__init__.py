"""The way from triples to a `Graph`, through `Statements`. Start reading at `statements`.

statements     the tables of text that every reader of graphs gives
coded          columns that store each distinct term once
plain          reads the plain table of subject, predicate and object
collisions     tells its numbers from the ids of nodes
from_networkx  reads a NetworkX graph
properties     gives each property the facts that the ontology implies
mirrors        finds inverse properties that nothing declares
literals       turns literals into nodes
bins           puts numbers into ranges
dates          puts dates into ranges
building       numbers the terms, and builds the `Graph`
"""
