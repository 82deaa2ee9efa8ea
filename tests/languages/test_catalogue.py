import re
import subprocess
import sys

import pytest
from django.utils import translation

from concordance.body_regions import coarse_site
from concordance.coding import code_diagnosis
from concordance.report import numbers, stored_sentences
from concordance.report.language import clinical_term, in_english
from concordance.report.stored_sentences import retold
from concordance.text import counted
from concordance.vocabulary import read_term, shipped_vocabulary
from scripts import translations
from tests.languages.spanish import ENGLISH_WORDS
from tests.shared_data import ROOT


@pytest.fixture(autouse=True)
def spanish():
    with translation.override("es"):
        yield


@pytest.mark.slow
def test_every_message_is_translated_and_compiled():
    checked = subprocess.run(
        [sys.executable, ROOT / "scripts/translations.py", "--check"], capture_output=True, text=True
    )
    assert checked.returncode == 0, checked.stderr


@pytest.mark.parametrize(
    ("english", "translated", "fault"),
    [
        ("Save", "", "Not translated"),
        ("%(n)s images", "%(m)s imágenes", "placeholders or tags differ"),
        ("<strong>Now</strong>", "Ahora", "placeholders or tags differ"),
        ("%s has %d", "%d tiene %s", "changed places"),
        ("Save", 'Pulse "Guardar"', "break a page"),
    ],
)
def test_the_check_finds_a_missing_or_broken_translation(english, translated, fault):
    catalogue = translations.Catalog(locale="es")
    catalogue.add(english, translated)
    (found,) = translations.faults_in(catalogue)
    assert fault in found


def test_each_spanish_name_of_a_diagnosis_reads_back_as_that_diagnosis():
    for diagnosis in shipped_vocabulary().diagnoses.values():
        term = read_term(clinical_term(diagnosis.name))
        assert (term and term.diagnosis.key, term and term.qualifiers) == (diagnosis.key, frozenset()), diagnosis.name


@pytest.mark.parametrize(
    ("typed", "key", "urgent"),
    [
        ("lesión sospechosa de melanoma", "", True),
        ("compatible con carcinoma basocelular", "bcc", False),
        ("no se puede descartar melanoma", "", True),
        ("descartar carcinoma epidermoide", "", True),
        ("lentigo maligno melanoma", "lentigo_maligna_melanoma", True),
        ("melanoma lentiginoso acral", "melanoma", True),
        ("carcinoma epidermoide infiltrante, bien diferenciado", "scc", True),
        ("angioma rubí", "angioma", False),
        ("queratosis seborreica irritada", "seborrheic_keratosis", False),
    ],
)
def test_a_cancer_is_recognised_in_spanish_words(typed, key, urgent):
    coded = code_diagnosis(typed)
    assert (coded.key, coded.urgent) == (key, urgent)


def test_a_site_typed_in_spanish_has_a_region():
    sites = ("Párpado inferior", "dorso de la mano", "espalda", "Talón", "brazo y cara")
    assert list(map(coarse_site, sites)) == ["head/neck", "upper extremity", "trunk", "lower extremity", ""]


def test_numbers_have_a_decimal_comma_and_no_comma_between_thousands():
    assert (numbers.decimal(-0.2561), numbers.count(12_345), numbers.percent(0.456, 1)) == (
        "-0,26",
        "12\xa0345",
        "45,6%",
    )
    assert (numbers.interval((0.1, 0.25)), numbers.p_value(1e-9)) == ("0,10 a 0,25", "< 0,0001")
    assert counted(1_200, "image") == "1\xa0200 imágenes"
    with in_english():
        assert (numbers.count(12_345), counted(1, "image")) == ("12,345", "1 image")


def test_every_stored_sentence_is_retold_with_its_figures():
    templates = [text for name, text in vars(stored_sentences).items() if name.isupper() and "%(" in str(text)]
    facts = {"n": "1,234", "total": "56", "names": "7,8", "title": "Maple leaf", "call": "positive", "measure": "PPV"}
    facts["reason"] = stored_sentences.CALLED_ON_SOME % facts
    for template in (each for each in templates if isinstance(each, str)):
        said = retold(template % facts)
        assert not ENGLISH_WORDS.search(said), said
        shown = {"n": "1\xa0234", "names": "7,8", "title": "Áreas en hoja de arce", "measure": "VPP"}
        assert all(shown[name] in said for name in re.findall(r"%\((\w+)\)s", template) if name in shown)
    assert retold("What an earlier version stored.") == "What an earlier version stored."


def test_a_managers_own_wording_is_not_taken_for_a_message():
    assert [clinical_term(text) for text in ("Pigment network", "Size", "Left")] == [
        "Retículo pigmentado",
        "Size",
        "Left",
    ]
