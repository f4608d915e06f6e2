"""A pattern in the terms of the source: as a SPARQL query, and as an OWL class.

sparql            the query for a pattern's units. Start reading here.
unit_conditions   what a mined pattern asks for beyond its facts: classes and paths
siblings          counting identical nodes, in place of a variable for each
spelling          the graph's terms, facts and classes as the source spells them
statement_patterns  the same for the properties that were made of qualifiers
owl               the class whose members are a pattern's units
"""
