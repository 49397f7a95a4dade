import pytest

from ontorim.ontologies.catalog import open_source


def contents(path):
    return {concept.id: [label.text for label in concept.labels] for concept in open_source(path)}


@pytest.mark.parametrize(
    "text",
    [
        'id,label,synonyms\nX:1,"pain, chest",angina|chest pain\nX:2,fever,\n',
        "\ufeffID;Label;Synonyms\r\nX:1;pain, chest;angina | chest pain\r\n;;\r\nX:2;fever\r\n",
        "My terms\t\t\n\nPreferred Label\tNotes\tCode\tSynonym 1\tSynonym 2\n"
        "pain, chest\tx\tX:1\tangina\tchest pain\nfever\t\tX:2\n",
        'sep=;\ncódigo;término;sinónimos\rX:1;pain, chest;"angina;chest pain"\rX:2;fever\r',
        'id, name\nX:1, "pain, chest"\nX:1, angina\nX:2, fever\nid, name\nX:1, chest pain\n',
        "X:1\tpain, chest\nX:1\tangina\nX:1\tchest pain\nX:2\tfever",
        "pain, chest;X:1\nangina;X:1\nchest pain;X:1\nfever;X:2",
    ],
)
def test_lists_as_people_save_them_give_the_same_concepts(write, text):
    assert contents(write("terms.csv", text)) == {"X:1": ["pain, chest", "angina", "chest pain"], "X:2": ["fever"]}


@pytest.mark.parametrize("header", ["", "Term\n", "Symptoms of interest\n\nterm\n"])
def test_a_single_column_gets_ids_from_its_terms(write, header):
    assert contents(write("my list.txt", f"{header}fever\npain, chest\n\nrash\n")) == {
        "my_list:fever": ["fever"],
        "my_list:pain,_chest": ["pain, chest"],
        "my_list:rash": ["rash"],
    }


def test_values_that_look_like_a_header_are_kept(write):
    assert contents(write("t.tsv", "X:1\tName\nX:2\tfever\n")) == {"X:1": ["Name"], "X:2": ["fever"]}
    assert list(contents(write("t.txt", "Term 1\nTerm 2\n"))) == ["t:Term_1", "t:Term_2"]
    assert len(contents(write("t.txt", "fever\ncough\nlabel\nasthma"))) == 4


def test_punctuation_inside_terms(write):
    assert len(contents(write("t.txt", "2,4-dinitrophenol\n1,2-dichloroethane"))) == 2
    assert contents(write("t.csv", "code,description,synonyms\n1,Ph,t(9;22)(q34;q11);Ph1")) == {
        "t:1": ["Ph", "t(9;22)(q34;q11)", "Ph1"]
    }


def test_bare_codes_become_curies_and_other_columns_are_kept(write):
    store = open_source(
        write("icd.tsv", "code\tname\tlanguage\tparent\tdefinition\nJ45\tasma\tSpanish\tJ\tDel pulmón\n")
    )
    concept = store.concept("icd:J45")
    assert (concept.labels[0].language, concept.edges, concept.definition) == ("es", [("is_a", "icd:J")], "Del pulmón")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,label\nX:1,fever\nX:2,pain, chest\n", "line 3 has more cells"),
        ("id,label\nX:1,fever\nX:2,\n", "line 3 has no label"),
        ('id,label\nX:1,"fever\nX:2,rash\n', "line 2: a quotation mark is never closed"),
        ("fever,pyrexia\nrash,eruption\n", "cannot tell the columns apart"),
        ("id,label\nX:1,neumonía\n".encode("cp1252"), "line 2 is not UTF-8"),
        ("id,label\nX:1,fever\n".encode("utf-16"), "line 1 is not UTF-8"),
        ("gene,notes,id\nBRCA1,name,1\nTP53,x,2\n", "cannot tell the columns apart"),
        ("label,lang\nfever,klingon\n", "line 2: 'klingon' is not a language"),
        ("id,label\n", "holds no named concept"),
    ],
)
def test_bad_lists_name_the_file_and_the_cause(write, content, message):
    with pytest.raises(ValueError, match=rf"terms\.csv.*{message}"):
        open_source(write("terms.csv", content))
