"""The column names that have a meaning of their own. In each tuple, an earlier name wins over a later one."""

import re
from collections.abc import Sequence

from concordance.tables.limits import MAX_COLUMNS
from concordance.tables.names import unaccented
from concordance.text import folded

IMAGE = (
    *("image", "image_id", "isic_id", "image_name", "image_file", "filename", "file_name", "file", "img", "imagen"),
    *("img_id", "image_url", "image_path", "img_url", "file_path", "filepath", "image_filename"),
    *("task", "task_id", "item", "item_id"),
)
# These name the image only where nothing in IMAGE does.
IMAGE_STAND_INS = (
    *("photo", "picture", "foto", "case", "case_id", "caso", "lesion_id", "lesion", "subject", "subject_id", "slide"),
    "id",
)
_RATER_WORDS = (
    "rater",
    "worker",
    "annotator",
    "reader",
    "observer",
    "labeller",
    "labeler",
    "performer",
    "coder",
    "user",
)
RATER = (
    *(word + ending for word in _RATER_WORDS for ending in ("", "_id", "_name")),
    *("username", "evaluador", "observador", "lector"),
)
# One of these may as well be the name of one rater's column, so it names the raters only where images repeat.
RATER_STAND_INS = (
    *("doctor", "dermatologist", "clinician", "physician", "expert", "evaluator", "assessor", "grader", "reviewer"),
    *("judge", "participant", "participant_id", "respondent", "name", "médico", "dermatólogo"),
)
QUESTION = ("question", "question_id", "criterion", "feature")
ANSWER = ("answer", "label", "value", "response", "rating")
OCCASION = ("occasion",)
# These order a rater's readings only where the rater read an image again. Elsewhere "round" may be a shape.
ROUND = ("round", "session", "repeat", "attempt", "sitting", "ronda")
ARM = ("arm", "modality", "treatment", "phase", "condition")
STUDY_ROUND = ("round", "ronda")
ARM_NAMES = (*STUDY_ROUND, *ARM)  # of a study's round, where the study is known to have several
COMMENT = ("comment", "comments", "note", "notes", "remark", "remarks")
TRUTH = ("gt", "truth", "ground_truth", "true_label", "gold", "reference")
DIAGNOSIS = ("diagnosis", "dx", "biopsy", "biopsy_result", "histology", "histopathology", "pathology")
DIAGNOSIS_STAND_INS = ("diagnostic", "diagnóstico", "diagnostico", "final_diagnosis", "histological_diagnosis")
BIOPSY = DIAGNOSIS[2:]
VERDICTS = TRUTH + BIOPSY
# What a spreadsheet works out from the raters' columns.
DERIVED = frozenset(
    "majority consensus consenso mayoría mode median mean average avg total sum count votes agreement agree "  # noqa: SIM905
    "disagreement concordance unanimous kappa adjudicated adjudication aggregate aggregated summary".split()
)

LESION = ("lesion", "lesion_id")
PATIENT = ("patient", "patient_id", "patient_pseudonym", "pseudonym")
AGE = ("age", "age_approx", "age_years")
SEX = ("sex", "gender")
SITE = (
    *("site", "localization", "localisation", "location", "body_site", "anatomical_site", "anatom_site_general"),
    *("anatom_site_general_challenge", "anatom_site", "anatom_site_1", "region"),
)
# Of the patient. They are kept only if a mapping says so.
IDENTIFYING = frozenset(
    "name surname firstname lastname forename nombre apellido apellidos dob birth birthday birthdate nacimiento "  # noqa: SIM905
    "mrn nhs nhc ssn dni nuhsa address postcode zip phone telephone mobile email mail initials iniciales "
    "telefono direccion domicilio correo passport patientname fullname dateofbirth".split()
)
_RECORD_NUMBER = re.compile(
    r"(hospital|record|chart|insurance|security|card) (number|num|no|nr)\b|medical record|historia clinica"
    r"|\b(n|no|num|numero)( de)? historia"
)
ABOUT_THE_IMAGE = (
    *AGE,
    *SEX,
    *SITE,
    "dx_type",
    "diagnosis_confirm_type",
    "dataset",
    "attribution",
    "copyright_license",
    "skin_tone",
    "skin_type",
    "fitzpatrick",
    "fitzpatrick_skin_type",
    "phototype",
)
ABOUT_THE_RATER = ("experience", "years", "years_of_experience", "seniority", "specialty", "speciality", "hospital")

_READINGS_EXPORT = (
    "codeword",
    "occasion",
    "revision",
    "blind",
    "counted",
    "surplus",
    "seconds",
    "submitted_at",
    "flag",
)
_CONSENSUS_EXPORT = ("readings", "method", "split", "probability", "status", "source", "truth_round")
TIMES = ("date", "time", "timestamp", "created_at", "updated_at", "started_at", "created", "updated", "submitted")
COMPANION_ENDINGS = ("_probability", "_status", "_source")
BY_ANSWER_MARKS = ("_probability_", "_votes_")  # between a question and one of its answers
MOST_ANSWER_COLUMNS = 600  # of each of those, so that an export can be read back

NEVER_ANSWERS = frozenset().union(
    IMAGE, IMAGE_STAND_INS, RATER, COMMENT, LESION, PATIENT, _READINGS_EXPORT, _CONSENSUS_EXPORT, TIMES
)
RESERVED_COLUMNS = NEVER_ANSWERS.union(QUESTION, ["answer"])
BOOKKEEPING = ("duration", "time_spent", "time_taken", "elapsed", "lead_time", "row", "index", "order", "batch", "#")

# Other names for the ones above, without accents. Unlike those, they stay free to be the key of a question.
_SYNONYMS = {
    "image_id": ("id_imagen",),
    "photo": ("archivo", "fichero"),
    "name": ("your_name", "nombre"),
    "prediction": ("y_pred", "predicted_label", "predicted_class", "predicted_diagnosis", "prediccion"),
    "question": ("pregunta", "criterio"),
    "answer": ("respuesta",),
    "comment": ("comentario", "comentarios", "observaciones", "notas"),
    "date": ("fecha",),
    "session": ("sesion",),
    "truth": ("verdad", "true_diagnosis", "true_answer", "true_class", "y_true"),
    "gold": ("gold_standard", "gold_label", "patron_oro", "patron_de_oro"),
    "reference": ("reference_standard", "reference_diagnosis", "referencia"),
    "biopsy": ("biopsia",),
    "histology": ("histologia", "histopatologia", "anatomia_patologica"),
    "dermatologist": ("dermatologo", "dermatologa"),
    "physician": ("medico",),
    "patient": ("paciente",),
    "age": ("edad",),
    "sex": ("sexo",),
    "site": ("localizacion",),
}
_USUAL_KEYS = {other: key for key, others in _SYNONYMS.items() for other in others}


def header_key(text: str) -> str:
    """A header as it is compared: `Image ID`, `image-id` and `image_id` are the same."""
    return re.sub(r"[ _.-]+", "_", folded(text))


def usual_key(text: str) -> str:
    """The key of a header, or of the name that it is another word for: `Biopsia` is `biopsy`."""
    key = header_key(text)
    return _USUAL_KEYS.get(unaccented(key), key)


def may_identify(title: str) -> bool:
    words = [unaccented(word) for word in words_of(title)]
    return bool(IDENTIFYING.intersection(words) or _RECORD_NUMBER.search(" ".join(words)))


def words_of(name: str) -> list[str]:
    """`AshNetwork_2` as ash, network and 2."""
    return re.findall(r"[^\W\d_]+|\d+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def names_images(row: Sequence[str], names: Sequence[str] = IMAGE + IMAGE_STAND_INS) -> bool:
    """Whether this could be a header with an image column."""
    keys = [header_key(cell).removeprefix("input_") for cell in row[:MAX_COLUMNS] if cell.strip()]
    return len(keys) > 1 and any(key in names for key in keys)


def is_reserved(key: str) -> bool:
    """Check a key for a new question.

    Args:
        key: In any case.

    Returns:
        Whether it would be confused with another column of a table or an export.
    """
    name = header_key(key)
    return name in RESERVED_COLUMNS or name.endswith(COMPANION_ENDINGS)
