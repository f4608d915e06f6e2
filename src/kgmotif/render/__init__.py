"""A pattern's shape for people and programs. Its functions take shapes and graphs, not results.

english     words guessed from the names of classes and properties
names       what to call a node
sentences   a shape as a sentence
rdf         a shape as a SPARQL query or an OWL class
drawing     diagrams as SVG, DOT or a tree of text, and the HTML report
"""
