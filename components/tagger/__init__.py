"""Named entities from mi-RIM."""
