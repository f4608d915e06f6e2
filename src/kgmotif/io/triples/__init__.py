"""The way from triples to a `Graph`, through `Statements`. Start reading at `statements`.

statements     the tables of text that every reader of graphs gives
coded          columns that store each distinct term once

Readers
tables         tells what each table holds, and hands it to its reader
opened         a table whose first rows have been looked at
plain          the plain table of subject, predicate and object
collisions     tells its numbers from the ids of nodes
headerless     triples and labels without a header
node_tables    tables of labels and types
neo4j          Neo4j's files of nodes and relationships
neo4j_headers  what their headers say
neo4j_values   their cells as literals
from_networkx  a NetworkX graph

From statements to a graph, in this order
wikibase       understands Wikidata's types, labels and statements
labels         gives labels to classes and properties
qualifiers     makes facts of what is said of facts
properties     gives each property the facts that the ontology implies
mirrors        finds inverse properties that nothing declares
literals       turns literals into nodes
bins           puts numbers into ranges
dates          puts dates into ranges
building       numbers the terms, and builds the `Graph`

Afterwards
aligning       one graph in the terms of another
"""
