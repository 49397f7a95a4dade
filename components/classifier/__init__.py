"""Labels for documents and sentences, from mi-RIM."""
