"""Knowledge sources: readers, the compiled store, graph vectors and the label index. Knows nothing of spaCy."""
