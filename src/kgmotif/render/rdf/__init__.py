"""A pattern in the terms of the source: as a SPARQL query, an OWL class and a SHACL shape.

sparql              the query for a pattern's units. Start reading here.
unit_conditions     what a mined pattern asks for beyond its facts: classes and paths
siblings            counting identical nodes, in place of a variable for each
spelling            the graph's terms, facts and classes as the source spells them
statement_patterns  the same for the properties that were made of qualifiers
rule_query          the query for a rule's cases

descriptions        a pattern as nested restrictions, and what those cannot say
ranges              the literals that a value stands for, and their bounds in each datatype
owl                 the ontology that has a class for each pattern
class_expressions   the definition of one such class
shacl               the shapes that the units without a pattern violate
documents           nested blank nodes, written as Turtle or RDF/XML
"""
