"""Gold tokens and sentences: CoNLL-U, GENIA's raw abstracts, and SPACCC."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby
from pathlib import Path

Sentence = list[str]
"""Surface tokens, each with the white space that follows it."""


@dataclass(frozen=True)
class Paragraph:
    sentences: list[Sentence]

    @property
    def text(self) -> str:
        return "".join(token for sentence in self.sentences for token in sentence).rstrip()

    def offsets(self) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
        """The character ranges of the tokens, and of the sentences."""
        tokens, sentences, position = [], [], 0
        for sentence in self.sentences:
            start = position
            for token in sentence:
                tokens.append((position, position + len(token.rstrip())))
                position += len(token)
            sentences.append((start, tokens[-1][1]))
        return tokens, sentences


def read_conllu(path: Path) -> Iterator[Paragraph]:
    """Paragraphs of surface tokens: a multiword token such as `del` stays whole."""
    sentences: list[Sentence] = []
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        if sentences and re.search(r"^# new(par|doc)", block, re.MULTILINE):
            yield Paragraph(sentences)
            sentences = []
        tokens, covered = [], 0
        for fields in (line.split("\t") for line in block.split("\n") if line[:1].isdigit()):
            first, _, last = fields[0].partition("-")
            if "." not in first and int(first) > covered:
                covered = int(last or first)
                tokens.append(fields[1] + ("" if "SpaceAfter=No" in fields[9] else " "))
        if tokens:
            sentences.append(tokens)
    yield Paragraph(sentences)


def read_craft(corpora: Path, split: str) -> Iterator[Paragraph]:
    """Paragraphs as the articles have them. The CoNLL-U's `newpar` marks miss a third, after most headings."""
    for article in (corpora / "craft-conllu" / f"craft-ids-{split}.txt").read_text(encoding="utf-8").split():
        raw = (corpora / "craft" / "articles" / "txt" / f"{article}.txt").read_text(encoding="utf-8")
        breaks = set(accumulate(len("".join(line.split())) for line in raw.split("\n\n")))
        sentences, position = [], 0
        for paragraph in read_conllu(corpora / "craft-conllu" / f"{article}.conllu"):
            for sentence in paragraph.sentences:
                sentences.append(sentence)
                position += len("".join("".join(sentence).split()))
                if position in breaks:
                    yield Paragraph(sentences)
                    sentences = []
        if sentences:
            yield Paragraph(sentences)


def read_genia(folder: Path, split: str) -> Iterator[Paragraph]:
    """An abstract a paragraph. Its CoNLL-U has no spacing, so sentences are looked up in the raw abstracts."""
    raw_sentences = {
        "".join(line.split()): line
        for path in (folder / "raw" / split).glob("*.txt")
        for line in path.read_text(encoding="utf-8").splitlines()
    }
    escapes = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", "``": '"', "''": '"'}
    escaped = re.compile("|".join(escapes))
    sentences = [sentence for paragraph in read_conllu(folder / f"{split}.conllu") for sentence in paragraph.sentences]
    pmids = (folder / f"{split}_per_sentence.pmids").read_text(encoding="utf-8").split()
    for _, abstract in groupby(zip(pmids, sentences, strict=True), key=lambda pair: pair[0]):
        spaced = []
        for _, sentence in abstract:
            tokens = [escaped.sub(lambda match: escapes[match[0]], token.strip()) for token in sentence]
            raw = raw_sentences.get("".join(tokens), "")
            if raw and set(accumulate(map(len, raw.split()))) <= set(accumulate(map(len, tokens))):
                spaced.append(_with_spacing(tokens, raw))
        if spaced:
            yield Paragraph(spaced)


def read_spaccc_train(folder: Path) -> list[Sentence]:
    lines = (folder / "tokens" / "train_set_tok.txt").read_text(encoding="utf-8").splitlines()
    return [re.findall(r"[^\s\0]+ ?", " ".join(line.replace("<SPLIT>", "\0").split()) + " ") for line in lines]


def read_spaccc_test(folder: Path) -> Iterator[Paragraph]:
    """A clinical case a paragraph, as the running text that the publisher gives for testing."""
    for path in sorted((folder / "sentences" / "test_set").glob("*.txt")):
        raw, token_lines, sentence_lines = (
            (folder / part / path.name).read_text(encoding="utf-8")
            for part in ("sentences/test_set", "tokens/gold_standard", "sentences/gold_standard")
        )
        tokens = iter(_with_spacing(token_lines.split(), raw))
        sentences, surplus = [], 0
        for line in sentence_lines.splitlines():
            sentence: Sentence = []
            surplus -= len("".join(line.split()))
            while surplus < 0:
                sentence.append(next(tokens))
                surplus += len(sentence[-1].strip())
            if sentence:
                sentences.append(sentence)
        yield Paragraph(sentences)


def _with_spacing(tokens: Iterable[str], raw: str) -> Sentence:
    spaced, position, raw = [], 0, raw + " "
    for token in tokens:
        position = raw.index(token, position) + len(token)
        spaced.append(token + (" " if raw[position].isspace() else ""))
    return spaced
