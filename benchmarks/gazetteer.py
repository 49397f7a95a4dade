"""The gazetteer's start-up, memory and speed, and its accuracy on CRAFT, beside spaCy's PhraseMatcher."""

import gc
import subprocess
import sys
import time
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path

import spacy
from common import abstracts, articles, corpus, data, seconds
from lxml import etree
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

import ontorim
from ontorim.components.gazetteer.component import Gazetteer
from ontorim.components.gazetteer.lookup import DEFAULT_SCOPES, Rules
from ontorim.corpora.scoring import Score
from ontorim.ontologies import catalog
from ontorim.ontologies.store import Store

TOKENIZER = spacy.blank("en").tokenizer
EXAMPLE = Path(__file__).parent.parent / "examples" / "terms.csv"


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def phrase_matcher(store: Store) -> Callable[[Doc], list[Span]]:
    """The same labels, ignoring case, and the longest of overlapping matches."""
    matcher = PhraseMatcher(TOKENIZER.vocab, attr="LOWER")
    for concept in store:
        labels = [label.text for label in concept.labels if label.scope in DEFAULT_SCOPES and label.language == "en"]
        if not concept.obsolete:
            matcher.add(concept.id, list(map(TOKENIZER, labels)))
    return lambda doc: filter_spans(matcher(doc, as_spans=True))


def report_speed(name: str) -> None:
    """In a process of its own, on tokenised abstracts whose words the matcher has not seen."""
    texts = [document.text for document in abstracts()]
    prepare = TOKENIZER if name == "PhraseMatcher" else ontorim.load("en", ontologies=[EXAMPLE], model=False)
    docs = list(map(prepare, texts))
    gc.collect()
    memory, start = resident_megabytes(), time.perf_counter()
    if name == "PhraseMatcher":
        matchers = [phrase_matcher(catalog.open_source(source)) for source in catalog.BUNDLED]
    else:
        matchers = [gazetteer := Gazetteer(catalog.BUNDLED, Rules("en"))]
        gazetteer.load()
    ready, loaded = time.perf_counter() - start, resident_megabytes() - memory
    first, again = (1000 * seconds(match(doc) for doc in docs for match in matchers) / len(docs) for _ in range(2))
    print(
        f"{name}: ready in {ready:.2f} s and {loaded:.0f} MB ({resident_megabytes() - memory:.0f} MB after use); "
        f"{first:.2f} ms an abstract, {again:.2f} ms on a second pass"
    )


def gold_mentions(article: str, layers: Iterable[str], store: Store) -> set[Hashable]:
    """Discontinuous mentions, and those of concepts that this release lacks, count as misses."""
    mentions: set[Hashable] = set()
    for layer in layers:
        folder = corpus("craft") / "concept-annotation" / layer / layer / "knowtator"
        root = etree.parse(folder / f"{article}.txt.knowtator.xml").getroot()
        classes = {node.get("id"): node[0].get("id") for node in root.iter("classMention")}
        for node in root.iter("annotation"):
            concept = store.concept(concept_id := classes[node.find("mention").get("id")])
            offsets = [int(span.get(side)) for span in node.iter("span") for side in ("start", "end")]
            mentions.add((concept.id if concept else concept_id, *offsets))
    return mentions


def report_accuracy(name: str, source: str | Path, layers: list[str]) -> None:
    store = catalog.open_source(source)
    nlp, matcher = ontorim.load("en", ontologies=[source], model=False), phrase_matcher(store)
    scores = {"Ontorim": Score(), "PhraseMatcher": Score()}
    for article, text in articles().items():
        gold = gold_mentions(article, layers, store)
        doc, peer_doc = nlp(text), TOKENIZER(text)
        found = (
            [(span.kb_id_, span) for span in doc.spans[store.name]],
            [(span.label_, span) for span in matcher(peer_doc)],
        )
        for score, matches in zip(scores.values(), found, strict=True):
            # CRAFT annotates only five molecular functions, so that branch is left out for both.
            kept = [(key, span) for key, span in matches if store.concept(key).types != ["molecular_function"]]
            score.add({(key, span.start_char, span.end_char) for key, span in kept}, gold)
    for tool, score in scores.items():
        print(f"{name}, {tool}: P {100 * score.precision:.1f}, R {100 * score.recall:.1f}, F1 {100 * score.f1:.1f}")


def main() -> None:
    if len(sys.argv) > 1:
        report_speed(sys.argv[1])
        return
    ontorim.load("en", model=False)  # the first run compiles the sources
    for name in ("Ontorim", "PhraseMatcher"):
        subprocess.run([sys.executable, __file__, name], check=True)
    report_accuracy("GO", "go", ["GO_BP", "GO_CC"])
    report_accuracy("Cell Ontology", data() / "ontologies/obo/CL.obo.zip", ["CL"])


if __name__ == "__main__":
    main()
