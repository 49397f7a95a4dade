"""The document record, a module per file format, and scorers. Knows nothing of spaCy."""
