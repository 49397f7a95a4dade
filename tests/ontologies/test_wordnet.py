import gzip
import re
import tarfile

import pytest

from ontorim.ontologies.bundles import open_bundled
from ontorim.ontologies.compiler import to_columns
from ontorim.ontologies.concept import Concept, Label, Provenance
from ontorim.ontologies.readers.wordnet import _interlingual_index

LMF = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "WN-LMF-1.3.dtd">
<LexicalResource><Lexicon id="{0}" language="{1}" label="Mine" version="1">
<LexicalEntry id="e1"><Lemma writtenForm="{2}"/><Sense id="s1" synset="{0}-7-n"/></LexicalEntry>
<Synset id="{0}-7-n" ili="i46360" lexfile="noun.animal"><SynsetRelation relType="hyponym" target="{0}-8-n"/></Synset>
<Synset id="{0}-8-n" ili="in"/>
</Lexicon></LexicalResource>
"""


def spanish(concept):
    return [label.text for label in concept.labels if label.language == "es"]


def test_a_spanish_lexicon_and_table_join_english_synsets_through_the_interlingual_index(build, write):
    table = write("extra.tab", "# Mine\tspa\tx\ty\n\n02084071-n\tlemma\tcan\n02084071-n\tspa:def\t0\tun animal\n")
    store = build(
        write("es.xml", LMF.format("omw-es", "es", "perro")), table, write("en.xml", LMF.format("oewn", "en", "dog"))
    )
    dog = store.concept("WN:02084071-n")
    assert (dog.id, dog.name, spanish(dog), dog.types) == ("OEWN:7-n", "dog", ["perro", "can"], ["noun.animal"])
    assert store.concept("OEWN:8-n").edges == [("is_a", "OEWN:7-n")]
    assert store.provenance.general


def test_lemmas_are_not_joined_to_the_offsets_of_another_release(build, write):
    data = write("wn/data.noun", '  1 WordNet 3.1 Copyright 2011\n02084071 05 n 01 big_cat 0 000 | a cat; "roar"\n')
    assert list(build(data.parent)) == [Concept("WN31:02084071-n", [Label("big cat")], "a cat", types=["noun.animal"])]
    with pytest.raises(ValueError, match=r"belong to WordNet 3\.0"):
        build(data.parent, write("spa.tab", "02084071-n\tspa:lemma\tperro\n"))


def test_the_interlingual_index_is_derived_rightly(real):
    rows = map(str.split, gzip.decompress((real / "wordnet/ili-map-pwn30.tab.gz").read_bytes()).decode().splitlines())
    assert _interlingual_index() == {ili: "WN:" + synset.replace("-s", "-a") for ili, synset in rows}


def test_princeton_wordnet_with_moved_offsets_still_takes_its_spanish(real, records, tmp_path):
    """As in Debian's copy, verbs and adjectives stand a few bytes further on."""
    with tarfile.open(real / "wordnet/princeton-wordnet-3.0.tar.xz") as archive:
        for part in ("noun", "verb", "adj", "adv"):
            text = archive.extractfile(f"wordnet/data.{part}").read().decode()
            moved = re.sub(r"\b(\d{8})(?= (\d\d )?[vas] )", lambda match: f"{int(match[1]) + 3:08}", text)
            (tmp_path / f"data.{part}").write_text(moved)
    found = records(tmp_path, real / "wordnet/wn-data-spa.tab")
    synsets = [each for each in found if type(each) is Concept]
    bundled = open_bundled("wordnet")
    assert [(each.id, each.name) for each in synsets] == [(each, bundled.name_of(each)) for each in bundled.ids]
    assert len({label.text.lower() for each in synsets for label in each.labels}) == 147_306
    assert (len(synsets), sum(len(each.edges) for each in found)) == (117_659, 377_592)
    lemmas = [each for each in found if spanish(each)]
    assert (len(lemmas), len({each.id for each in lemmas})) == (57_764, 38_512)


def test_open_english_wordnet(real, records):
    found = records(real / "wordnet/english-wordnet-2025.xml.gz", real / "wordnet/wn-data-spa.tab")
    synsets = [each for each in found if type(each) is Concept]
    senses = sum(label.scope != "unscoped" for each in synsets for label in each.labels)
    assert (len(synsets), senses, sum(len(each.edges) for each in found)) == (107_519, 185_129, 355_064)
    columns, header = to_columns(found, Provenance())
    is_spanish = [number for number, kind in enumerate(header["label_kinds"]) if kind[1] == "es"]
    owners = {
        row for row, kind in zip(columns["labels.concept"], columns["labels.kind"], strict=True) if kind in is_spanish
    }
    assert len(owners) == 33_213


def test_the_schemas_example(real, build):
    store = build(real / "wordnet/wn-lmf-example.xml")
    assert [label.text for label in store.concept("EXAMPLE-EN:1-n").labels][:2] == ["paternal grandfather", "farfar"]
