"""From what a reviewer gives to what their letter says. A preview and a signature both come through here.

A language model wrote the advice that is proposed, and no clinician has checked it. The reviewer can change it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import override

from annotations.diagnoses.models import CLASS_LABELS
from annotations.diagnoses.selectors import using_site_list
from annotations.referrals.models import Confidence, Opinion, Outcome
from annotations.referrals.models.opinions import VISITS
from annotations.referrals.statements import Statement
from annotations.referrals.typed import written
from annotations.studies.codewords import answer_mapping, parse_answers
from concordance.coding import Coded, code_diagnosis
from concordance.errors import InputError
from concordance.protocol import Protocol
from concordance.protocol.shipped import bcc, clinic
from concordance.vocabulary import MAX_LETTERS, DiagnosisClass, name_for_reader

MAX_DIFFERENTIAL = 5


@dataclass(frozen=True)
class Given:
    """What a reviewer typed. None leaves a field to be proposed or, in a correction, carried over."""

    diagnosis: str = ""
    diagnosis_class: str = ""  # of words that are not in the list
    differential: Sequence[str] | None = None
    outcome: str = ""
    confidence: int | None = None
    advice: str | None = None
    return_advice: str | None = None
    findings: str | None = None
    urgent: bool = False


@dataclass(frozen=True)
class Draft:
    statement: Statement
    answers: Mapping[str, Any]
    protocol: Protocol | None = None


@using_site_list()
def draft_opinion(given: Given, answers: Mapping[str, Any], *, has_dermoscopy: bool, language: str) -> Draft:
    """What the letter says by itself is in `language`. Refusals are in the reviewer's."""
    protocol = clinic.protocol_answered(answers)
    answers = answer_mapping(protocol, parse_answers(protocol, answers)) if protocol else {}
    asked = clinic.CLINIC_PROTOCOL.diagnosis or ""
    if given.diagnosis.strip():
        diagnosis = _coded(given.diagnosis, given.diagnosis_class)
    elif asked in answers:
        with override(language):
            diagnosis = bcc.verdict(answers[asked])  # type: ignore[arg-type]
            if answers[asked] == 0 and given.findings is None:
                given = replace(given, findings=bcc.caveat())
    else:
        raise InputError(_("Give a diagnosis."))
    if answers.get(asked) == 1 and not diagnosis.names_cancer:  # the letter must not lose what they answered
        given = replace(given, differential=[*(given.differential or ()), bcc.FULL_NAME])
    elif asked not in answers and clinic.GROUPS[0].is_among(answers):
        answers = {**answers, asked: bcc.answer_for(diagnosis)}
        protocol = clinic.protocol_answered(answers)
    return Draft(_statement(given, diagnosis, answers if has_dermoscopy else {}, language), answers, protocol)


@using_site_list()
def draft_correction(opinion: Opinion, given: Given, text: str, *, has_dermoscopy: bool) -> Draft:
    """Nothing that was written for one diagnosis or plan is carried over to another, unless it is given again.

    Without new advice, `text` takes the place of the old if either changed, and otherwise follows it.
    """
    text, before = written(text, if_blank=_("Say what has changed, and why.")), opinion.statement
    diagnosis = before.diagnosis
    if given.diagnosis.strip() not in ("", diagnosis.words) or (given.diagnosis_class and not diagnosis.key):
        diagnosis = _coded(given.diagnosis or diagnosis.words, given.diagnosis_class)
    same_diagnosis = diagnosis.is_same_as(before.diagnosis)
    same_plan = same_diagnosis and given.outcome in ("", before.outcome)
    advice = f"{before.advice}\n\n{text}".strip() if same_plan else text
    given = replace(given, outcome=given.outcome or before.outcome)
    if given.advice is None:
        given, text = (
            replace(
                given, advice=advice, confidence=given.confidence or (before.confidence if same_diagnosis else None)
            ),
            "",
        )
    if same_diagnosis and given.findings is None:
        given = replace(given, findings=before.findings)
    statement = _statement(given, diagnosis, opinion.answers if has_dermoscopy else {}, before.language)
    if same_diagnosis and given.differential is None:
        statement = replace(statement, differential=before.differential)
    if given.return_advice is None:
        kept = same_plan and before.return_advice and statement.names_cancer == before.names_cancer
        statement = replace(statement, return_advice=before.return_advice if kept else _return_advice(statement))
    stays_urgent = same_plan and before.urgent and not text
    return Draft(replace(statement, note=text, urgent=given.urgent or stays_urgent), opinion.answers)


def contradiction(statement: Statement) -> str:
    """What nobody signs without confirming it, or ""."""
    cancers = [each.words for each in statement.considered if each.names_cancer]
    if statement.outcome != Outcome.REASSURE or not cancers:
        return ""
    return _("The opinion names a cancer (%s), but the plan is to reassure.") % "; ".join(cancers)


def _statement(given: Given, diagnosis: Coded, answers: Mapping[str, Any], language: str) -> Statement:
    if given.outcome not in Outcome.values:
        raise InputError(_("The outcome is one of: %s.") % ", ".join(Outcome.values))
    if given.confidence not in (None, *Confidence.values):
        raise InputError(_("Confidence is a whole number from 1 to 5."))
    others = [part for text in given.differential or () for part in _separate(text)]
    if len(others) > MAX_DIFFERENTIAL:
        raise InputError(_("A differential has at most %d diagnoses.") % MAX_DIFFERENTIAL)
    considered = [diagnosis, *map(_coded, others)]
    with override(language):
        diagnosis, *alternatives = map(_in_readers_words, considered)
        proposed_findings = clinic.findings(answers, diagnosis)
    differential = {each.words: each for each in alternatives if each.words != diagnosis.words}
    statement = Statement(
        diagnosis=diagnosis,
        outcome=str(given.outcome),
        differential=tuple(differential.values()),
        confidence=given.confidence and int(given.confidence),
        advice=written(given.advice or ""),
        findings=proposed_findings if given.findings is None else written(given.findings),
        urgent=given.urgent,
        language=language,
    )
    return replace(statement, return_advice=written(given.return_advice or "") or _return_advice(statement))


def _separate(text: str) -> list[str]:
    """A comma separates diagnoses in "nevus, melanoma", but not in "BCC, nodular"."""
    pieces = [piece for piece in text.split(";") if piece.strip()]
    return [
        part
        for piece in pieces
        for part in (piece.split(",") if all(_coded(each).key for each in piece.split(",")) else [piece])
    ]


def _coded(text: str, diagnosis_class: str = "") -> Coded:
    if len(text.strip()) > MAX_LETTERS:
        raise InputError(_("Diagnosis: at most %d characters.") % MAX_LETTERS)
    if diagnosis_class and diagnosis_class not in CLASS_LABELS:
        raise InputError(_("The class is one of: %s.") % ", ".join(CLASS_LABELS))
    return code_diagnosis(text, diagnosis_class)


def _in_readers_words(coded: Coded) -> Coded:
    """A listed name is translated. Words that the reviewer added to it stay as they were typed."""
    name = name_for_reader(coded.name, coded.key)
    return replace(coded, name=name, words=name if coded.words == coded.name else coded.words)


def _return_advice(statement: Statement) -> str:
    with override(statement.language):
        return _reasons_to_return(statement)


def _reasons_to_return(statement: Statement) -> str:
    if statement.suspects_urgent_cancer and statement.outcome in VISITS:
        return _(
            "The patient has no appointment within two weeks, or the lesion grows quickly or bleeds in the meantime."
        )
    if statement.diagnosis.diagnosis_class == DiagnosisClass.INFLAMMATORY and not statement.names_cancer:
        return _(
            "The rash spreads, or does not improve as expected. Rapid spread, fever, blistering, severe pain or sores "
            "in the mouth or eyes need care the same day."
        )
    if statement.outcome in VISITS:
        return _("No appointment comes, or the lesion grows quickly, bleeds or becomes painful in the meantime.")
    if statement.diagnosis.names_cancer or statement.diagnosis.diagnosis_class == DiagnosisClass.PREMALIGNANT:
        return _("The lesion grows, thickens, ulcerates, bleeds or becomes painful, or persists after treatment.")
    return _("The lesion grows, changes in shape or colour, bleeds or does not heal.")
