import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontorim.corpora.inputs import find_inputs, read_documents
from ontorim.corpora.record import Label
from ontorim.gold_corpora import read_gold


def read(path, format=None):
    return list(read_documents(find_inputs([path], format)))


def mentions(document):
    return [(each.label, document.text_of(each)) for each in document.annotations]


def tags(label, length, scheme, follows_its_like):
    if scheme == "IOB1":
        return [("B-" if follows_its_like else "I-") + label] + ["I-" + label] * (length - 1)
    single, last = {"IOB2": "BI", "BIOES": "SE", "BILOU": "UL"}[scheme]
    return [f"{position}-{label}" for position in (single if length == 1 else "B" + "I" * (length - 2) + last)]


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "A", "B-c"]), st.lists(st.sampled_from(["#", "ñ", "O"]), min_size=1, max_size=3)
        ),
        min_size=1,
    ),
    st.sampled_from(["IOB1", "IOB2", "BIOES", "BILOU"]),
    st.sampled_from(["\t", " ", "\tNN\t"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_every_tagging_scheme_gives_the_same_mentions(tmp_path_factory, runs, scheme, separator, end):
    lines, before = [], ""
    for label, words in runs:
        own = tags(label, len(words), scheme, label == before) if label else ["O"] * len(words)
        lines, before = lines + [word + separator + tag + end for word, tag in zip(words, own, strict=True)], label
    (path := tmp_path_factory.mktemp("conll") / "a.conll").write_bytes("".join(["\ufeff", *lines]).encode())
    (document,) = read(path)
    assert mentions(document) == [(label, " ".join(words)) for label, words in runs if label]


def test_conll_documents_recognition_and_errors(write):
    text = "-DOCSTART- (7)\n\nflu\tB-D\n.\tO\n\nA\tO\n\n-DOCSTART- -X- O\n\ncold\tB-D\n"
    first, second = read(write("a.txt", text))
    assert (first.id, first.text, len(first.passages), second.id) == ("7", "flu . A", 2, "a-1")
    assert len(read(write("b.tsv", "flu\tB-D\n.\tO\n\n" * 3))) == 3
    prose = "Blood group O\nVitamin B-12\n" * 9
    assert [each.text for each in read(write("c.txt", prose))] == [prose]
    with pytest.raises(ValueError, match=r"d\.conll: line 2 is not a token followed by a tag"):
        read(write("d.conll", "flu\tB-D\ncold\tDisease\n"))


def test_bionlp_standoff(write):
    path = write("bb/a.txt", "Title\nE. coli lives in gut.")
    write("bb/a.a1", "T1\tTitle 0 5\tTitle\nT2\tParagraph 6 27\tE. coli lives in gut.\nT3\tBug 6 13\tE. coli\n")
    write("bb/a.a2", "T4\tLiving 14 19\tlives\nE1\tLiving:T4 Theme:T3\nN1\tNCBI_Taxonomy Annotation:T3 Referent:562\n")
    (document,) = read(path.parent)
    assert mentions(document) == [("Bug", "E. coli"), ("Living", "lives")]
    assert (document.annotations[0].concepts, len(document.passages)) == (["NCBITaxon:562"], 2)
    assert mentions(read_gold([path.parent])[0]) == [("Bug", "E. coli")]


def test_a_mention_table_finds_its_texts_and_protects_them(write):
    texts = [write("train/text-files/a.txt", '\ufeffUn "perro"'), write("train/text-files/b.txt", "Nada")]
    table = write(
        "train/subtask1-NER/x.tsv", 'filename\tmark\tlabel\toff0\toff1\tspan\r\na\tT1\tSPECIES\t4\t11\t"perro"\r\n'
    )
    assert list(map(mentions, read_gold([table.parent.parent]))) == [[("SPECIES", '"perro"')], []]
    assert find_inputs([table])[0].files == [table, *texts]
    texts[0].unlink()
    with pytest.raises(ValueError, match=r"x\.tsv: line 2: there is no a\.txt"):
        read(table)


def test_chemprot_and_sentence_xml(write):
    write("c/x_entities.tsv", "1\tT1\tCHEMICAL\t0\t2\tNO\n1\tT2\tGENE-Y\t4\t7\tsGC\n")
    write("c/x_gold_standard.tsv", "1\tCPR:3\tArg1:T1\tArg2:T2\n")
    (table,) = read(write("c/x_abstracts.tsv", "1\tNO.\tsGC rose.\n"))
    entities = '<entity id="T1" charOffset="0-1" type="CHEMICAL" text="NO"/>'
    entities += '<entity id="T2" charOffset="4-7" type="GENE-Y" text="sGC"/>'
    pairs = '<pair e1="T1" e2="T2" ddi="true" type="CPR:3"/><pair e1="T2" e2="T1" ddi="false"/>'
    (xml,) = read(
        write("a.xml", f'<document id="1"><sentence text="NO. sGC rose.">{entities}{pairs}</sentence></document>')
    )
    for document in (table, xml):
        assert mentions(document) == [("CHEMICAL", "NO"), ("GENE-Y", "sGC")]
        assert [(each.label, each.arguments) for each in document.relations] == [
            ("CPR:3", [("Arg1", "T1"), ("Arg2", "T2")])
        ]
    assert (table.relations[0].metadata, xml.relations[0].metadata) == ({}, {"directed": "no"})


def test_hoc(write, tmp_path):
    text = write("text/7.txt", "One .\r\nTwo .\r\nThree .\r\n")
    labels = write("labels/7.txt", "< NULL<Cell death--A ANDCell death--B AND  Growth< ")
    (document,) = read(tmp_path)
    assert (document.id, document.labelled, len(document.passages)) == ("7", "sentence", 3)
    assert document.labels == [Label("cell death", (7, 12)), Label("growth", (7, 12))]
    assert find_inputs([tmp_path])[0].files == [text, labels]
    labels.write_text("< < ")
    with pytest.raises(ValueError, match=r"7\.txt: the text has 3 sentence.*labels have 2"):
        read(tmp_path)
    with pytest.raises(ValueError, match="hoc is a folder that holds text/"):
        read(text.parent, "hoc")


def test_bc3_act(write, tmp_path):
    records = write("bc3_act_all_records_test.tsv", '1\tJ\t04\t2009\t"A" binds.\tIt does.\n2\tJ\t04\t2009\tNo.\t\n')
    assert [(each.text, each.labelled) for each in read(records)] == [('"A" binds. It does.', None), ("No.", None)]
    gold = write("bc3_act_gold_standard_test.tsv", "2\t0\r\n1\t1\r\n")
    assert [each.labels for each in read(tmp_path, "bc3-act")] == [[Label("1")], [Label("0")]]
    gold.write_text("1\t1\n")
    with pytest.raises(ValueError, match=r"line 2: .* has no class for 2"):
        read(records)


@pytest.mark.parametrize(
    ("corpus", "part", "documents", "classes", "without_label"),
    [
        ("hoc", "", 1_852, 10, 272),
        ("hoc", "document_level/train.tsv", 1_108, 10, 0),
        ("hoc", "document_level/dev.tsv", 157, 10, 0),
        ("hoc", "document_level/test.tsv", 315, 10, 0),
        ("litcovid", "test.tsv", 2_500, 7, 0),
        ("bc6-pm-triage", "PMtask_Triage_TestSet.xml", 1_427, 2, 0),
    ],
)
def test_published_label_counts(unpacked, corpus, part, documents, classes, without_label):
    found = read(unpacked(f"corpora/{corpus}") / part)
    names = {label.name for document in found for label in document.labels}
    assert (sum(bool(each.labelled) for each in found), len(names)) == (documents, classes)
    assert sum(not each.labels for each in found) == without_label


@pytest.mark.parametrize(
    ("corpus", "part", "documents", "annotations", "relations", "unplaced"),
    [
        ("chemprot", "chemprot_training", 1_020, 25_752, 4_157, 0),
        ("chemprot", "chemprot_development", 612, 15_567, 2_416, 0),
        ("ddi2013", "DDICorpus/Train", 714, 14_765, 4_021, 1),
        ("livingner", "training", 1_000, 16_097, 0, 0),
        ("livingner", "valid/subtask2-Norm/validation_entities_subtask2.tsv", 500, 7_106, 0, 0),
        ("bb2019", "BioNLP-OST-2019_BB-rel_train", 125, None, 1_127, 0),
        ("bionlp13cg", "test", 200, 6_955, 0, 0),
        ("bionlp13cg", "BioNLP13CG-IOB/devel.tsv", None, 3_616, 0, 0),
        ("bc5cdr", "BC5CDR-IOB/devel.tsv", None, 9_593, 0, 0),
        ("medmentions-conll", "mm_ner_sts.dev.conll", 878, 66_763 + 141, 0, 0),  # 141 begin with I-
        ("ppi-aimed-bioinfer", "AIMed-train.xml", None, None, 800, 0),
        ("ppi-aimed-bioinfer", "BioInfer-test.xml", None, None, 425, 0),
    ],
)
def test_published_counts(unpacked, corpus, part, documents, annotations, relations, unplaced):
    found = read_gold([unpacked(f"corpora/{corpus}") / part])
    placed = [each.placed for document in found for each in document.annotations]
    assert (len(found), len(placed)) == (documents or len(found), annotations or len(placed))
    kinds = [each.metadata.get("kind") for document in found for each in document.relations]
    assert (kinds.count(None), placed.count(False)) == (relations, unplaced)


def test_conll_tags_without_a_label(write):
    [document] = read_documents(find_inputs([write("a.conll", "lung\tB\ncancer\tI\nkills\tO\n")]))
    assert [(each.label, document.text_of(each)) for each in document.annotations] == [("Entity", "lung cancer")]
