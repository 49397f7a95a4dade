"""The abbreviations that a document defines."""
