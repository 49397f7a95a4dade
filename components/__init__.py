"""The spaCy components, a folder each, and the networks that they run."""
