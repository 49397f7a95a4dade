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
