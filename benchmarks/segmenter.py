"""The segmenter's accuracy, and its speed on one thread beside stock Stanza's default network."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import spacy
import stanza
import torch
from common import abstracts, articles, corpus, seconds
from stanza.models import tokenizer as stanza_tokenizer
from stanza.models.tokenization.trainer import Trainer

from ontorim.components.segmenter.tokenizer import SHIPPED_MODELS, Segmenter
from ontorim.corpora.treebanks import Paragraph, read_conllu, read_craft, read_spaccc_test
from ontorim.evaluation import evaluate_segmenter


def report_accuracy(name: str, segmenter: Segmenter, paragraphs: Iterable[Paragraph]) -> None:
    paragraphs = list(paragraphs)
    tokens, sentences = evaluate_segmenter(segmenter, paragraphs)
    print(
        f"{name}, {len(paragraphs):,} paragraphs: token F1 {100 * tokens.f1:.2f}, sentence F1 {100 * sentences.f1:.2f}"
    )


def stock_stanza(folder: Path) -> stanza.Pipeline:
    """Stanza's default network, distilled for a moment from ours so that it cuts about as many tokens and sentences."""
    ours = Trainer(model_file=str(SHIPPED_MODELS / "en.pt"))
    options = stanza_tokenizer.parse_args(["--lang", "en", "--no_use_mwt"])
    options.update({key: ours.args[key] for key in ("feat_funcs", "feat_dim", "vocab_size")})
    default = Trainer(options, ours.vocab, device="cpu")
    text = " ".join(next(iter(articles().values())).split())[:6400]
    dataset = stanza_tokenizer.TokenizationDataset(options, input_text=text, vocab=ours.vocab, evaluation=True)
    units, _, features, _ = dataset.para_to_sentences(dataset.data[0])[0]
    inputs = torch.tensor(units).view(32, 200), torch.tensor(features).float().view(32, 200, -1), [" " * 200] * 32
    labels = torch.tensor(ours.predict((inputs[0], None, *inputs[1:])).argmax(-1))
    for _ in range(150):
        default.update((inputs[0], labels, *inputs[1:]))
    default.save(str(folder / "default.pt"))
    (folder / "resources.json").write_text('{"en": {"lang_name": "English", "tokenize": {}, "packages": {}}}')
    return stanza.Pipeline(
        "en",
        str(folder),
        package=None,
        processors={"tokenize": "default"},
        tokenize_model_path=str(folder / "default.pt"),
        download_method=None,
        logging_level="ERROR",
    )


def main() -> None:
    torch.set_num_threads(1)
    english, spanish = (Segmenter(spacy.blank(language).vocab, language) for language in ("en", "es"))
    treebank = corpus("craft-conllu")
    report_accuracy("CRAFT test", english, read_craft(corpus("craft").parent, "test"))
    run_together = (paragraph for name in articles() for paragraph in read_conllu(treebank / f"{name}.conllu"))
    report_accuracy("CRAFT test, headings run into the text", english, run_together)
    report_accuracy("SPACCC test", spanish, read_spaccc_test(corpus("spaccc-segmentation")))
    documents = abstracts()
    aligned = [
        doc.char_span(*mention.fragments[0]) is not None
        for document in documents
        for doc in [english(document.text)]
        for mention in document.annotations
    ]
    print(f"BC5CDR dev: {100 * sum(aligned) / len(aligned):.2f}% of mentions on token boundaries")

    with tempfile.TemporaryDirectory() as folder:
        stock = stock_stanza(Path(folder))
    stock("Ready.")
    for name, texts in (("abstracts", [each.text for each in documents]), ("articles", list(articles().values()))):
        fresh = Segmenter(spacy.blank("en").vocab, "en")
        fresh.load()
        first, again, theirs = (sum(map(len, texts)) / seconds(map(each, texts)) for each in (fresh, fresh, stock))
        print(
            f"{name}, characters/s: {first:,.0f} from an empty vocabulary ({first / theirs:.1f}x), "
            f"{again:,.0f} from a full one ({again / theirs:.1f}x); stock Stanza {theirs:,.0f}"
        )


if __name__ == "__main__":
    main()
