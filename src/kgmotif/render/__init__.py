"""Patterns for people and programs: sentences, SPARQL, OWL, drawings and the report."""
