"""Networks and their kernels. They import neither spaCy nor Stanza, so they run on a bare GPU host."""
