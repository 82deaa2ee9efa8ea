import pytest

from concordance import BCC_PROTOCOL
from concordance.labels import CANNOT_ASSESS, UNANSWERED
from concordance.protocol import Question
from concordance.tables.diagnoses import diagnosis_code, known_diagnosis
from concordance.vocabulary import vocabulary

BCC = BCC_PROTOCOL.question("BCC")
PUBLIC_TERMS = {
    "HAM10000": "akiec; bcc; bkl; df; mel; nv; vasc",
    "ISIC 2019": "MEL; NV; BCC; AK; BKL; DF; VASC; SCC",
    "PAD-UFES-20": "ACK; BCC; MEL; NEV; SCC; SEK",
    "DermX": "Acne; Actinic keratosis; Psoriasis; Seborrheic dermatitis; Viral warts; Vitiligo",
    "ISIC Archive": "Nevus; Melanoma, NOS; Melanoma Invasive; Melanoma in situ; Melanoma metastasis; Verruca; Scar; "
    "Solar or actinic keratosis; Squamous cell carcinoma, NOS; Squamous cell carcinoma, Invasive; Lentigo NOS; "
    "Squamous cell carcinoma in situ; Pigmented benign keratosis; Lichen planus like keratosis; Solar lentigo; "
    "Atypical melanocytic neoplasm; Atypical intraepithelial melanocytic proliferation; Hemangioma; Keratoacanthoma",
}


def codes(question, texts):
    return {text: diagnosis_code(question, text) for text in texts.split("; ")}


def test_each_name_leads_to_its_own_entry_and_each_link_to_an_entry():
    for diagnosis in vocabulary().diagnoses.values():
        assert {known_diagnosis(name) for name in (diagnosis.name, *diagnosis.synonyms)} == {diagnosis}
        assert {*diagnosis.within, *diagnosis.borders} <= vocabulary().diagnoses.keys()


@pytest.mark.parametrize("source", PUBLIC_TERMS)
def test_the_terms_of_public_data_sets_are_known(source):
    assert [term for term in PUBLIC_TERMS[source].split("; ") if not known_diagnosis(term)] == []


@pytest.mark.parametrize(
    ("code", "texts"),
    [
        (1, "bcc; Basal-cell carcinoma.; sBCC; nBCC; BCC, nodular type; BCC - superficial; BCC (nodular/infiltrating)"),
        (1, "Carcinoma basocelular esclerodermiforme; CBC; basal_cell_carcinoma"),
        (0, "nevus; compound naevus; melanoma in situ; Queratosis actínica; trichoepithelioma; basal cell papilloma"),
        (0, "non-BCC; not BCC; No evidence of basal cell carcinoma; other; Other-disease; otro"),
        (UNANSWERED, "; NA; awaiting histology; TBD; Pending; not available; not performed; no biopsy; pendiente"),
        (CANNOT_ASSESS, "?; inconclusive; Non-diagnostic; insufficient sample; no concluyente"),
        (None, "BBC; #REF!; BCC?; ?BCC; BCC-; BCC (-); BCC vs SCC; BCC/SCC; BCC and nevus; probable BCC; 3; -"),
        (None, "basosquamous; basosquamous carcinoma; malignant; benign; carcinoma; UNK; basal cell nevus"),
        (None, "not melanoma; not nodular BCC; non-melanoma skin cancer; not BCC?; other?; nevus?; BCC pending"),
    ],
)
def test_a_cell_as_the_answer_to_bcc(code, texts):
    assert codes(BCC, texts) == dict.fromkeys(texts.split("; "), code)


@pytest.mark.parametrize(
    ("question", "present", "absent", "doubtful"),
    [
        (Question("melanoma"), "MEL; melanoma in situ; LMM; SSM", "nv; BCC; solar lentigo", "lentigo maligna; AIMP"),
        (Question("SCC"), "invasive SCC", "AK; BCC", "Bowen's disease; SCC in situ; akiec; keratoacanthoma"),
        (Question("q1", label="Is this psoriasis?"), "guttate psoriasis", "eczema; not psoriasis", "rash"),
        (Question("SK"), "seborrhoeic keratosis", "nevus; AK", "bkl; solar lentigo; keratosis"),
        (Question("bkl"), "SEK; LPLK", "mel", "lentigo"),
        (Question("is_nevus"), "blue naevus", "melanoma", "epidermal nevus; malignant blue nevus"),
        (Question("dx", label="Invasive melanoma"), "Melanoma Invasive", "nevus; not melanoma", "melanoma; MIS"),
        (Question("malignant"), "Malignant", "non-malignant", "melanoma; nevus; benign; other"),
        (Question("SK", label="Streaks"), "streaks", "no streaks", "seborrheic keratosis; nevus"),
        (Question("BCC", label="High-risk BCC"), "high-risk BCC", "not high-risk BCC", "BCC; SCC"),
        (Question("BCC", label="Your verdict"), "sBCC", "SCC", "BBC"),
    ],
    ids=lambda value: value.title if isinstance(value, Question) else "",
)
def test_a_cell_as_the_answer_to_another_binary_question(question, present, absent, doubtful):
    for texts, code in (present, 1), (absent, 0), (doubtful, None):
        assert codes(question, texts) == dict.fromkeys(texts.split("; "), code)


@pytest.mark.parametrize(
    ("levels", "text", "level"),
    [
        ("BCC; NV; MEL", "Basal cell carcinoma", "BCC"),
        ("BCC; NV; MEL", "compound naevus", "NV"),
        ("BCC; NV; MEL", "lentigo maligna", None),
        ("BCC; NV; other", "dermatofibroma", None),
        ("BCC; basalioma", "CBC", None),
        ("nodular BCC; superficial BCC", "sBCC", "superficial BCC"),
        ("nodular BCC; superficial BCC", "BCC", None),
        ("melanoma; melanoma in situ", "MIS", "melanoma in situ"),
        ("akiec; bcc; bkl", "Bowen's disease", "akiec"),
        ("akiec; SCC", "Bowen's disease", None),
        ("AK; SCC", "akiec", None),
        ("BCC; unknown", "Unknown", "unknown"),
    ],
)
def test_a_cell_is_the_one_level_that_names_its_disease(levels, text, level):
    question = Question("dx", "nominal", tuple(levels.split("; ")))
    assert diagnosis_code(question, text) == (level and question.levels.index(level))
    assert codes(question, "TBD; inconclusive") == {"TBD": UNANSWERED, "inconclusive": CANNOT_ASSESS}
