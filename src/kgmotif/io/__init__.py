"""Readers: tables, RDF, descriptions and known data sets. Text becomes integers here, once."""
