"""What a biopsy's result is, and whether it is a cancer that the reply missed."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from annotations.referrals.models import Biopsy, Histology
from annotations.referrals.models.opinions import VISITS
from annotations.referrals.statements import Statement
from concordance.coding import Coded, code_diagnosis, standard_code
from concordance.errors import InputError
from concordance.vocabulary import DiagnosisClass, plain_words, read_term

BROAD_RESULTS: dict[str, str] = {  # those that name no diagnosis, with their classes
    Histology.OTHER_MALIGNANT: DiagnosisClass.MALIGNANT.value,
    Histology.OTHER_BENIGN: DiagnosisClass.BENIGN.value,
    Histology.INCONCLUSIVE: "",
}
NAMED_GROUPS = {
    "bcc": Histology.BCC,
    "scc": Histology.SCC,
    "melanoma": Histology.MELANOMA,
    "lentigo_maligna": Histology.MELANOMA,
    "melanoma_metastasis": Histology.MELANOMA,
    "nevus": Histology.NEVUS,
    "actinic_keratosis": Histology.ACTINIC_KERATOSIS,
    "seborrheic_keratosis": Histology.SEBORRHOEIC_KERATOSIS,
}
_BY_CLASS: dict[str, str] = {
    DiagnosisClass.MALIGNANT: Histology.OTHER_MALIGNANT,
    DiagnosisClass.BENIGN: Histology.OTHER_BENIGN,
    DiagnosisClass.INFLAMMATORY: Histology.OTHER_BENIGN,
}
_NOT_CANCERS = (DiagnosisClass.BENIGN, DiagnosisClass.INFLAMMATORY, DiagnosisClass.PREMALIGNANT)


@dataclass(frozen=True)
class Result:
    group: str
    diagnosis: Coded


def read_result(text: str) -> Result:
    """A listed name, synonym or code, or a broad result. Anything else is refused: it may be a doubt or a denial."""
    for group, diagnosis_class in BROAD_RESULTS.items():
        if plain_words(text) in (plain_words(group), plain_words(str(Histology(group).label))):
            return Result(group, Coded("", diagnosis_class=diagnosis_class))
    coded = code_diagnosis(text.replace("_", " "))
    if not coded.key or not (read_term(text) or standard_code(text)):
        raise InputError(
            _(
                "“%s” is not one diagnosis in the list. Choose one from it, or “other malignant”, “other benign” or "
                "“inconclusive”, and put the rest in the note."
            )
            % text[:100]
        )
    named = NAMED_GROUPS.get(coded.key) or NAMED_GROUPS.get(coded.family)
    return Result(named or _BY_CLASS.get(coded.diagnosis_class, Histology.OTHER), coded)


def is_unsuspected(result: Biopsy, reply: Statement) -> bool:
    """What alerts both doctors: a missed cancer, or an urgent one where the reply thought of a slower."""
    is_urgent_cancer = result.urgent and result.diagnosis_class == DiagnosisClass.MALIGNANT
    return is_missed(result, reply) or (is_urgent_cancer and not reply.suspects_urgent_cancer)


def is_missed(result: Coded | Biopsy, reply: Statement) -> bool:
    """A cancer, after a reply that named none and either called the lesion something else or advised no visit.

    A cancer that cannot wait is also missed by a reply that named only a slower one, and advised no visit.
    """
    if result.diagnosis_class != DiagnosisClass.MALIGNANT:
        return False
    no_visit = reply.outcome not in VISITS
    if reply.names_cancer:
        return result.urgent and no_visit and not reply.suspects_urgent_cancer
    return no_visit or reply.diagnosis.diagnosis_class in _NOT_CANCERS
