"""A pattern in the terms of the source: as a SPARQL query, and as an OWL class."""
