"""A spaCy tokenizer and sentence splitter on Stanza's character model."""

PASSAGE_STARTS = "ontorim.passage_starts"
"""The key in `doc.user_data` of the offsets that no sentence or match may cross."""
