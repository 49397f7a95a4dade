"""Relations between entities, from mi-RIM."""
