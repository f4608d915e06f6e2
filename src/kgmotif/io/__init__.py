"""The readers of tables, RDF, descriptions and known data sets. Text becomes integers here, once.

Start reading at `dataset_reading`.

dataset_reading  `Dataset.read`: events, a graph and item tables, joined into one dataset
graph_reading    `Graph.read`: one graph of all its sources
graph_sources    tells the syntax of each source of a graph
gspan            gSpan's text format for collections of graphs
linking          matches the events' item ids with the graph's nodes
unlisted         retires the items that have events but have left the catalogue
request_tables   the history, pairs or candidates that a call to a model names
fact_queries     the table of queries for missing facts
unit_labels      the labels that a user gives the units of a contrast
quantities       one number or date, as a filter or a post spells it
posted_values    the node that the value of a later fact stands for
tables/          files, queries and data frames as a `Table` of cells
events/          a table of events as `Interactions`
rdf/             RDF files, rdflib graphs and SPARQL endpoints as statements
triples/         a graph's tables as statements, and statements as a `Graph`
descriptions/    item and user tables as facts, by a written or an inferred description
datasets/        published data sets, such as MovieLens
"""
