"""The readers of RDF. Triples become a table of terms in canonical N-Triples, then statements.

files         parses an RDF file
from_rdflib   reads an rdflib graph
endpoint      reads a SPARQL endpoint, whole or in one of the next two ways
slices        fetches the members of a class, with their facts
constructing  fetches what a user's CONSTRUCT query gives
paging        fetches the triples of a pattern, a page at a time
connection    sends queries over HTTP
results       parses the replies
urls          keeps the secrets in an endpoint's URL out of messages
ntriples      the table of terms that every reader gives
blanks        names blank nodes alike in every run
reifiers      turns what RDF 1.2 says of a triple into a statement node
ontology      sorts the triples into facts, types, labels and declarations
"""
