"""A Hugging Face encoder that gives each token a vector."""
