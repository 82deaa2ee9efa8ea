import pytest
import simple_icd_10_cm as icd

from concordance.coding import code_diagnosis
from concordance.vocabulary import DiagnosisClass, vocabulary

LISTED = list(vocabulary().diagnoses.values())


def test_every_code_is_a_full_code_of_the_published_list():
    assert [each.key for each in LISTED if not (icd.is_valid_item(each.code) and icd.is_leaf(each.code))] == []


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("BCC", "Basal cell carcinoma of skin"),
        ("SCC", "Squamous cell carcinoma of skin"),
        ("melanoma", "Malignant melanoma of skin"),
        ("lentigo maligna", "Melanoma in situ"),
        ("Bowen", "Carcinoma in situ of skin"),
        ("AK", "Actinic keratosis"),
        ("seb K", "seborrheic keratosis"),
        ("mole", "Melanocytic nevi"),
        ("MCC", "Merkel cell carcinoma"),
        ("atopic eczema", "Atopic dermatitis"),
        ("shingles", "Zoster"),
    ],
)
def test_a_code_means_what_the_published_list_says(name, published):
    assert published in icd.get_description(code_diagnosis(name).code)


def test_classes_follow_the_chapters_of_the_published_list():
    assert {each.diagnosis_class for each in LISTED} == set(DiagnosisClass)
    assert all((each.diagnosis_class == "malignant") == each.code.startswith(("C", "D03")) for each in LISTED)


@pytest.mark.parametrize(
    ("text", "key", "words"),
    [
        (" bcc ", "bcc", "Basal cell carcinoma"),
        ("c4491", "bcc", "Basal cell carcinoma"),
        ("C43.9", "melanoma", "Melanoma"),
        ("D22.9", "nevus", "Melanocytic nevus"),
        ("nodular  BCC", "bcc", "nodular BCC"),
        ("Suspected melanoma", "melanoma", "Suspected melanoma"),
        ("?SCC", "scc", "?SCC"),
        ("Seborrhoeic keratosis", "seborrheic_keratosis", "Seborrheic keratosis"),
        ("acral melanoma in situ", "melanoma_in_situ", "acral melanoma in situ"),
        ("BCC unlikely", "", "BCC unlikely"),
        ("not BCC", "", "not BCC"),
        ("BCC -", "", "BCC -"),
        ("BCC vs nevus", "", "BCC vs nevus"),
        ("黒色腫", "", "黒色腫"),
    ],
)
def test_what_is_coded_and_what_is_kept(text, key, words):
    coded = code_diagnosis(text)
    assert (coded.key, coded.words, bool(coded.code)) == (key, words, bool(key))


@pytest.mark.parametrize(
    ("names_cancer", "urgent", "texts"),
    [
        (True, True, "nevus vs melanoma; r/o melanoma; cannot exclude SCC; melanoma not excluded; C43.5; C44.321"),
        (True, True, "melanoma cannot be ruled out; can not exclude melanoma; melanoma, not nevus; C44.9; SSM; MM"),
        (True, True, "non-pigmented melanoma; non-invasive melanoma; SCC/SCC in situ; Two melanomas; D03.5; melanmoa"),
        (True, True, "Invasive SCC arising in SCC in situ; Squamous or basal cell carcinoma; nevus or melanome"),
        (False, False, "melanonychia; melanosis of the lip; papulosquamous rash; melasma, facial"),
        (True, False, "BCC on the nose; angiosarcoma; non-melanoma skin cancer; BCC, not melanoma; C44.311"),
        (False, False, "nevus, not melanoma; nevus, 5 mm; nevus 5MM; melanoma ruled out; no evidence of melanoma"),
        (False, False, "SCC in situ or AK; premalignant patch; benign, no malignancy; nevus sebaceus; Bowen"),
        (True, True, "Ca. epidermoide; ca escamoso vs nevus; Ca. epidermoide o queratosis; carcinoma escamocelular"),
        (True, True, "melanoma no descartado; no se descarta melanoma; nevus, melanoma a descartar; descartar CEC"),
        (True, True, "sin descartar melanoma; ¿melanoma descartado?; nevus pero no se puede descartar melanoma"),
        (True, False, "Ca. basocelular; carcinoma basocelular, no es un melanoma"),
        (False, False, "nevus sin signos de melanoma; melanoma descartado; no es un melanoma; nevus, no maligno"),
        (False, False, "nevus sin criterios de malignidad; No es un carcinoma basocelular; quiste epidermoide"),
        (False, False, "negativo para melanoma; No hay signos de melanoma.; nevus, ca. 5 mm"),
    ],
)
def test_a_cancer_that_is_mentioned_counts_unless_plainly_denied(names_cancer, urgent, texts):
    found = {text: code_diagnosis(text) for text in texts.split("; ")}
    assert [text for text, coded in found.items() if (coded.names_cancer, coded.urgent) != (names_cancer, urgent)] == []


def test_a_code_that_several_share_keeps_its_class_and_names_none():
    coded = code_diagnosis("d23.9")
    assert (coded.key, coded.code, coded.diagnosis_class) == ("", "D23.9", "benign")


def test_a_class_is_taken_only_for_words_outside_the_list():
    assert code_diagnosis("melanoma", "benign").diagnosis_class == "malignant"
    assert code_diagnosis("Paget's disease", "malignant").names_cancer
