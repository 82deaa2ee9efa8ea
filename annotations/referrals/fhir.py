"""A case as a FHIR R4B bundle: as much of it as one user may see, in English, without its photos."""

import uuid
from typing import Any

from django.utils import timezone

from annotations.accounts.links import absolute
from annotations.referrals.lesion_text import facts_in_words
from annotations.referrals.letter_text import statement_lines
from annotations.referrals.letters import particulars_of
from annotations.referrals.models import Biopsy, Histology, Letter, Priority, Step
from annotations.referrals.models.referrals import DOUBTING_STEPS
from annotations.referrals.selectors import ReferralCase
from concordance.report.language import in_english

Resource = dict[str, Any]

MEDIA_TYPE = "application/fhir+json"
ICD_10_CM = "http://hl7.org/fhir/sid/icd-10-cm"
LOINC = "http://loinc.org"
PRIORITIES = {Priority.ROUTINE: "routine", Priority.SOON: "urgent", Priority.URGENT: "asap"}  # FHIR's, in rising order


def bundle_of(case: ReferralCase) -> Resource:
    with in_english():
        resources = {"patient": _patient(case), "request": _request(case), "reply": _reply(case)}
        if case.biopsies:
            resources["biopsy"] = _biopsy(case, case.biopsies[0])
    entries = [
        {"fullUrl": f"urn:uuid:{_id(case, part)}", "resource": _without_blanks({**resource, "id": _id(case, part)})}
        for part, resource in resources.items()
    ]
    return {"resourceType": "Bundle", "type": "collection", "timestamp": timezone.now().isoformat(), "entry": entries}


def _id(case: ReferralCase, part: str) -> str:
    """The same in every download, so that a receiver can replace what it has."""
    referral = case.referral
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{referral.pk}/{referral.created_at.isoformat()}/{part}"))


def _link(case: ReferralCase, part: str) -> Resource:
    return {"reference": f"urn:uuid:{_id(case, part)}"}


def _patient(case: ReferralCase) -> Resource:
    """A pseudonym is unique only among its referrer's."""
    referral = case.referral
    pseudonym = {
        "system": absolute(f"/clinic/referrers/{referral.referrer_id}/patients"),
        "value": referral.patient,
        "assigner": {"display": referral.referrer.display_name},
    }
    return {"resourceType": "Patient", "identifier": [pseudonym], "gender": referral.sex}


def _request(case: ReferralCase) -> Resource:
    referral, particulars = case.referral, particulars_of(case)
    facts = ({"age": str(referral.age)} if referral.age is not None else {}) | facts_in_words(particulars.facts)
    notes = [
        {"text": referral.history},
        {"text": "; ".join(f"{label}: {words}" for label, words in facts.items())},
        *(
            {"authorString": each.author, "time": each.at, "text": f"{Step(each.step).label}. {each.text}".strip()}
            for each in particulars.messages
        ),
    ]
    return {
        "resourceType": "ServiceRequest",
        "identifier": [{"system": absolute("/clinic/cases"), "value": str(referral.pk)}],
        "status": "completed" if referral.answered_at else "revoked" if referral.closed_at else "active",
        "intent": "order",
        "priority": PRIORITIES[Priority(referral.priority)],
        "code": {"text": "Teledermatology opinion"},
        "subject": _link(case, "patient"),
        "authoredOn": referral.created_at.isoformat(),
        "requester": {"display": referral.referrer.display_name},
        "bodySite": [{"text": referral.site}],
        "note": notes,
    }


def _report(case: ReferralCase, code: str, title: str) -> Resource:
    return {
        "resourceType": "DiagnosticReport",
        "basedOn": [_link(case, "request")],
        "code": {"coding": [{"system": LOINC, "code": code}], "text": title},
        "subject": _link(case, "patient"),
    }


def _reply(case: ReferralCase) -> Resource:
    referral, report = case.referral, _report(case, "34758-3", "Teledermatology reply")
    alarms = ["A reviewer suspects a cancer that cannot wait."] if case.cancer_suspected else []
    if not case.letters:
        unanswered = referral.closed_at and not referral.answered_at
        return report | {"status": "cancelled" if unanswered else "registered", "conclusion": " ".join(alarms)}
    letter: Letter = case.letters[0]
    statement = letter.statement
    alarms += [
        f"{event.get_step_display()} after this reply was signed: {event.text}"
        for event in case.information_since(letter)
        if event.step in DOUBTING_STEPS
    ]
    if case.missed_cancer:
        alarms.append(f"A biopsy has since found a cancer: {case.biopsies[0].title}.")
    if case.is_contested:
        alarms.append("Another reviewer's opinion differs, and the reply may be replaced.")
    return report | {
        "status": "corrected" if len(case.letters) > 1 else "final",
        "effectiveDateTime": letter.signed_at.isoformat(),
        "issued": letter.sent_at and letter.sent_at.isoformat(),
        "resultsInterpreter": [{"display": letter.opinion.signature}],
        "conclusion": "\n".join([*alarms, *(f"{label}: {text}" for label, text in statement_lines(statement))]),
        "conclusionCode": [_concept(statement.diagnosis.words, statement.diagnosis.code)],
    }


def _biopsy(case: ReferralCase, biopsy: Biopsy) -> Resource:
    return _report(case, "11526-1", "Biopsy result, as recorded in the clinic") | {
        "status": "corrected" if len(case.biopsies) > 1 else "final",
        "issued": biopsy.recorded_at.isoformat(),
        "conclusion": f"{biopsy.title}. {biopsy.note}".strip(),
        "conclusionCode": [] if biopsy.result == Histology.INCONCLUSIVE else [_concept(biopsy.title, biopsy.code)],
    }


def _concept(words: str, code: str) -> Resource:
    return {"text": words, "coding": [{"system": ICD_10_CM, "code": code}] if code else []}


def _without_blanks(value: Any) -> Any:
    """FHIR allows no empty text, list or object, and no null."""
    if isinstance(value, dict):
        return {key: kept for key, each in value.items() if (kept := _without_blanks(each))}
    if isinstance(value, list):
        return [kept for each in value if (kept := _without_blanks(each))]
    return value
