"""A biopsy as the reference answer in a study, whatever that study asks."""

from collections.abc import Iterable

from annotations.diagnoses.selectors import using_site_list
from annotations.referrals.histology import NAMED_GROUPS
from annotations.referrals.models import Biopsy, Histology
from concordance.protocol import Protocol, Question
from concordance.tables.diagnoses import diagnosis_code, known_diagnosis, takes_diagnoses
from concordance.tables.known_values import level_for_others
from concordance.vocabulary import DiagnosisClass, plain_words, vocabulary

_OPPOSITES: dict[str, tuple[str, ...]] = {
    DiagnosisClass.MALIGNANT: (DiagnosisClass.BENIGN, DiagnosisClass.INFLAMMATORY),
    DiagnosisClass.BENIGN: (DiagnosisClass.MALIGNANT,),
}


@using_site_list()
def references(protocol: Protocol, biopsies: Iterable[Biopsy]) -> dict[int, dict[str, str | None]]:
    """By referral, its biopsy as the answer to the study's diagnosis. None settles nothing, and takes one back."""
    if protocol.diagnosis is None:
        return {biopsy.referral_id: {} for biopsy in biopsies}
    question = protocol.question(protocol.diagnosis)
    if not (takes_diagnoses(question) or _classes_asked(question)):
        return {biopsy.referral_id: {} for biopsy in biopsies}
    return {biopsy.referral_id: {question.key: _answer(question, biopsy)} for biopsy in biopsies}


def _answer(question: Question, biopsy: Biopsy) -> str | None:
    if biopsy.result == Histology.INCONCLUSIVE:
        return None
    listed = vocabulary().diagnoses.get(biopsy.diagnosis_key)
    if listed is None:
        return _by_class(question, biopsy) if _classes_asked(question) else _broad_answer(question, biopsy)
    name = biopsy.diagnosis if known_diagnosis(biopsy.diagnosis) == listed else listed.name
    if (code := diagnosis_code(question, name)) is not None and code >= 0:
        return question.answers.text(code)
    return _by_class(question, biopsy) or level_for_others(question, name) or None


def _classes_asked(question: Question) -> bool:
    names = [question.written_title] if question.answers.are_yes_or_no else question.levels
    return all(plain_words(name) in (*DiagnosisClass, "cancer", "skin cancer") for name in names)


def _by_class(question: Question, biopsy: Biopsy) -> str | None:
    """For a question such as "Malignant", or one whose answers are classes."""
    if not _classes_asked(question):
        return None
    if not question.answers.are_yes_or_no:
        return next((level for level in question.levels if plain_words(level) == biopsy.diagnosis_class), None)
    asked = (
        DiagnosisClass.MALIGNANT
        if "cancer" in plain_words(question.written_title)
        else plain_words(question.written_title)
    )
    if biopsy.diagnosis_class == asked:
        return "1"
    return "0" if biopsy.diagnosis_class in _OPPOSITES.get(asked, ()) else None


def _broad_answer(question: Question, biopsy: Biopsy) -> str | None:
    """“Other malignant” says only that it is none of the named groups, and no benign diagnosis."""
    if not question.answers.are_yes_or_no:
        return next((level for level in question.levels if plain_words(level) == plain_words(biopsy.result)), None)
    asked = [each for each in vocabulary().diagnoses.values() if diagnosis_code(question, each.name) == 1]
    excluded = (
        NAMED_GROUPS.keys() & {each.key, vocabulary().widest(each).key}
        or each.diagnosis_class in _OPPOSITES[biopsy.diagnosis_class]
        for each in asked
    )
    return "0" if asked and all(excluded) else None
