"""The clinic's protocol: groups of dermoscopic criteria, each assessed whole or not at all."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from concordance.coding import Coded
from concordance.protocol import Protocol
from concordance.protocol.shipped import bcc, seven_point
from concordance.report.language import gettext_noop

Answers = Mapping[str, int | None]
Wording = Callable[[Answers, Coded], str]


@dataclass(frozen=True)
class Group:
    """`findings` words its answers for a letter. `caution` says if they go against the diagnosis."""

    key: str
    title: str
    protocol: Protocol
    findings: Wording
    caution: Wording

    def is_among(self, keys: Collection[str]) -> bool:
        return any(question.key in keys for question in self.protocol.criteria)


GROUPS = (
    Group("bcc", gettext_noop("Criteria of basal cell carcinoma"), bcc.BCC_PROTOCOL, bcc.findings, bcc.caution),
    Group(
        "seven_point",
        gettext_noop("Seven-point checklist for melanoma"),
        seven_point.SEVEN_POINT_PROTOCOL,
        seven_point.findings,
        seven_point.caution,
    ),
)
CLINIC_PROTOCOL = Protocol(
    name="Clinic",
    diagnosis=bcc.BCC_PROTOCOL.diagnosis,
    questions=tuple(question for group in GROUPS for question in group.protocol.questions),
)


def protocol_answered(keys: Collection[str]) -> Protocol | None:
    """Returns the part of the clinic's protocol that has these `keys`, with the rest of their groups' criteria."""
    criteria = {question.key for group in GROUPS if group.is_among(keys) for question in group.protocol.criteria}
    asked = criteria | {CLINIC_PROTOCOL.question(key).key for key in keys}
    questions = tuple(question for question in CLINIC_PROTOCOL.questions if question.key in asked)
    diagnosis = CLINIC_PROTOCOL.diagnosis if CLINIC_PROTOCOL.diagnosis in asked else None
    return Protocol(questions, CLINIC_PROTOCOL.name, diagnosis) if questions else None


def findings(answers: Answers, diagnosis: Coded) -> str:
    """Returns what a letter with this `diagnosis` says of the groups in `answers`."""
    return " ".join(filter(None, (group.findings(answers, diagnosis) for group in GROUPS if group.is_among(answers))))


def cautions(answers: Answers, diagnosis: Coded) -> list[str]:
    """Returns a sentence for each group in `answers` that goes against the `diagnosis`."""
    found = (group.caution(answers, diagnosis) for group in GROUPS if group.is_among(answers))
    return list(filter(None, found))
