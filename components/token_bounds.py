"""From character offsets to tokens, without the cost of `Token` objects."""

from spacy.attrs import IDX, LENGTH
from spacy.tokens import Doc

from .segmenter import PASSAGE_STARTS


class TokenBounds:
    """`starts` maps an offset to the token that starts there; `ends`, to the token after the one that ends there."""

    def __init__(self, doc: Doc) -> None:
        offsets = doc.to_array([IDX, LENGTH])
        self.starts: dict[int, int] = dict(zip(offsets[:, 0].tolist(), range(len(doc)), strict=True))
        self.ends: dict[int, int] = dict(zip(offsets.sum(axis=1).tolist(), range(1, len(doc) + 1), strict=True))
        self.passage_starts: list[int] = list(doc.user_data.get(PASSAGE_STARTS, ()))
