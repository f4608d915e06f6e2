"""RDF in, statements out. On the way, triples are a table of terms in canonical N-Triples."""
