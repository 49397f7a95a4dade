"""Longest matches of ontology labels."""
