"""The readers of RDF. Triples become a table of terms in canonical N-Triples, then statements.

files        parses an RDF file
from_rdflib  reads an rdflib graph
endpoint     reads a SPARQL endpoint, a page at a time
connection   sends its queries over HTTP
results      parses its replies
urls         keeps the secrets in its URL out of messages
ntriples     the table of terms that every reader gives
blanks       names blank nodes alike in every run
ontology     sorts the triples into facts, types, labels and declarations
"""
