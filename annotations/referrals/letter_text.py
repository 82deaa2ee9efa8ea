"""A statement in words, for every medium."""

from django.utils.translation import gettext as _

from annotations.referrals.models import Confidence, Outcome
from annotations.referrals.models.opinions import VISITS
from annotations.referrals.statements import Statement
from concordance.coding import Coded


def diagnosis_note(statement: Statement) -> str:
    """What follows the diagnosis: its listed name if that differs, its code, and the confidence."""
    diagnosis = statement.diagnosis
    parts = [
        diagnosis.name if diagnosis.name.casefold() not in diagnosis.words.casefold() else "",
        diagnosis.code and _("ICD-10 %s") % diagnosis.code,
        _("%s confidence") % Confidence(statement.confidence).label.lower() if statement.confidence else "",
    ]
    return "; ".join(filter(None, parts))


def differential(others: tuple[Coded, ...]) -> str:
    return "; ".join(each.words for each in others)


def plan(statement: Statement) -> str:
    words = str(Outcome(statement.outcome).label)
    is_urgent = statement.urgent or (statement.warns_of_cancer and statement.outcome in VISITS)
    return _("%s (urgent)") % words if is_urgent else words


def summary(statement: Statement) -> str:
    """Such as “Melanocytic nevus (differential: Melanoma); biopsy or excise”."""
    others = _(" (differential: %s)") % differential(statement.differential) if statement.differential else ""
    return f"{statement.diagnosis.words}{others}; {plan(statement).lower()}"


def statement_lines(statement: Statement) -> list[tuple[str, str]]:
    note = diagnosis_note(statement)
    lines = [
        (_("Diagnosis"), f"{statement.diagnosis.words} ({note})" if note else statement.diagnosis.words),
        (_("Differential"), differential(statement.differential)),
        (_("Plan"), plan(statement)),
        (_("Advice"), statement.advice),
        (_("Refer back if"), statement.return_advice),
        (_("Findings"), statement.findings),
        (_("Reason for this version"), statement.note),
    ]
    return [(label, text) for label, text in lines if text]
