import pytest


def test_add_list_show_use_and_remove(cli, examples):
    assert "demo: 3 concepts" in cli("ontology", "add", examples / "terms.csv", "--name", "demo")[1]
    rows = {line.split()[0]: line.split()[1:] for line in cli("ontology", "list")[1].splitlines()}
    assert (rows["demo"], rows["go"][0]) == (["3", "5", "any", "added", "structural", "64"], "47,261")
    assert "DEMO:1 renal replacement therapy" in cli("ontology", "show", "DEMO:2")[1]
    assert "DEMO:2" in cli("annotate", examples / "abstract_en.txt", "--ontology", "demo", "--no-model")[1]
    assert cli("ontology", "remove", "demo")[0] == 0
    assert cli("ontology", "show", "DEMO:2")[0] == 1


def test_show_marks_borrowed_names_and_follows_merged_ids(cli):
    assert "breast cancer (exact, en, from doid)" in cli("ontology", "show", "mesh:d001943")[1]
    assert cli("ontology", "show", "GO:0019952")[1].split()[:2] == ["id", "GO:0000003"]


def test_a_name_cannot_leave_the_data_folder(cli, examples):
    status, _, errors = cli("ontology", "add", examples / "terms.csv", "--name", "../x")
    assert status == 1
    assert "cannot name a source" in errors


def test_files_of_one_source_go_together(cli, write, monkeypatch):
    monkeypatch.delattr("ontorim.ontologies.download.Downloader.fetch")  # nothing here is downloaded

    def added(*arguments):
        names = [line.split(":")[0] for line in cli("ontology", "add", *arguments)[1].splitlines()]
        assert all(cli("ontology", "remove", name)[0] == 0 for name in names)
        return names

    one, two = (write(f"{name}.obo", f"[Term]\nid: X:1\nname: {name}\n") for name in ("one", "two"))
    spanish = write("es.tsv", "subject_id\ttranslation_language\ttranslation_value\nX:1\tes\tuno\n")
    descriptors, qualifiers = (write(f"{kind}2026.bin", f"*NEWRECORD\nMH = a\nUI = {kind}000001\n") for kind in "DQ")
    assert added(one, spanish, two) == added(spanish, one, two) == ["one", "two"]
    assert added(one, two, "--name", "both") == ["both"]
    assert added("go", write("go-basic.obo", one.read_text()), spanish) == ["go"]
    assert added(descriptors) == ["D2026"]
    assert added(descriptors, qualifiers) == added("mesh", descriptors) == ["mesh"]


def test_a_bundled_source_is_restricted_without_a_download(cli):
    arguments = "go", "--no-download", "--type", "cellular_component", "--name", "places"
    assert cli("ontology", "add", *arguments)[0] == 0
    assert cli("ontology", "search", "nucleus", "--ontology", "places")[1].split()[:2] == ["places", "GO:0005634"]
    assert "no label in places has" in cli("ontology", "search", "gluconeogenesis", "--ontology", "places")[2]
    assert cli("ontology", "remove", "places")[0] == 0


@pytest.mark.parametrize(
    ("text", "source", "first"),
    [
        ("type 2 DIABETES", "mesh", "MESH:D003924"),
        ("gluconeogen", "go", "GO:0006094"),
        ("CORAZON", "wordnet", "WN:08523483-n"),
        ("TNF-α", "hgnc", "HGNC:11892"),
        ("GO:0019952", "go", "GO:0000003"),
    ],
)
def test_search_puts_the_closest_label_first(cli, text, source, first):
    assert cli("ontology", "search", *text.split(), "--ontology", source)[1].split()[1] == first


def test_embed_learns_imports_and_goes_back(cli, examples, write):
    def vectors():
        return next(line for line in cli("ontology", "list")[1].splitlines() if line.startswith("terms")).split()[5:]

    assert cli("ontology", "embed", examples / "terms.csv")[0] == 0
    assert vectors() == ["rdf2vec", "100"]
    assert cli("ontology", "embed", "terms", "--method", "node2vec", "--size", "8", "-q", "2")[0] == 0
    assert vectors() == ["node2vec", "8"]
    files = "--import", write("v.txt", "1 2\n7 0.5 1\n"), "--mapping", write("keys.csv", "key;id\n7;DEMO:1\n")
    assert "1 of 3 concepts (33.3%) are in the file" in cli("ontology", "embed", "terms", *files)[1]
    assert "no key of" in cli("ontology", "embed", "terms", *files[:2])[2]
    assert vectors() == ["imported", "2"]
    assert cli("ontology", "embed", "terms", "--method", "structural")[0] == 0
    assert vectors() == ["structural", "64"]
    assert cli("ontology", "remove", "terms")[0] == 0
