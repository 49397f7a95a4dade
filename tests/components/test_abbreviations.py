import pytest


def definitions(nlp, text):
    return [(each.long_form.text, each.short_form.text) for each in nlp(text)._.abbreviations]


@pytest.mark.parametrize(
    ("long_form", "short_form"),
    [
        ("class-switch recombination", "CSR"),
        ("type 2 diabetes mellitus", "T2DM"),
        ("systemic sclerosis", "SS"),
        ("carbamazepine", "CBZ"),
        ("5-fluorouracil", "5-FU"),
        ("1-methyl-4-phenylpyridinium", "MPP"),
        ("quality of life", "QoL"),
        ("red blood cells", "RBCs"),
    ],
)
def test_english(en, long_form, short_form):
    assert definitions(en, f"We then saw {long_form} ({short_form}) again.") == [(long_form, short_form)]
    assert definitions(en, f"We then saw {long_form} ({short_form}; n = 8).") == [(long_form, short_form)]


@pytest.mark.parametrize(
    ("long_form", "short_form"),
    [
        ("hipertensión arterial", "HTA"),
        ("ácido desoxirribonucleico", "ADN"),
        ("virus de la inmunodeficiencia humana", "VIH"),
        ("antígeno prostático específico", "PSA"),
    ],
)
def test_spanish(es, long_form, short_form):
    assert definitions(es, f"Se valora su {long_form} ({short_form}) en planta.") == [(long_form, short_form)]


@pytest.mark.parametrize(
    "text", ["It rose (P < 0.05).", "Rats (n = 8) slept.", "In mice (Fig. 2).", "Saline was given (ICU).", "(AB)"]
)
def test_other_brackets_define_nothing(en, text):
    assert definitions(en, text) == []


def test_mentions_follow_the_nearest_definition_before_them(en):
    doc = en("MS study. Multiple sclerosis (MS) is not MSG or ms. By mass spectrometry (MS), two MSs ran.")
    assert [[mention.start_char for mention in each.mentions] for each in doc._.abbreviations] == [[0, 30], [74, 83]]
