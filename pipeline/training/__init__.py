"""Training pipelines on annotated corpora."""
