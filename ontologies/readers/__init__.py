"""A reader for each family of ontology formats. It takes a source's files and yields records."""
