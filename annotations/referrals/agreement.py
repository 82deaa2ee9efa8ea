"""How the opinions on one case agree, question by question."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotations.referrals.models import Opinion
from annotations.referrals.statements import Statement
from annotations.studies.codewords import parse_answers
from concordance.labels import Labels
from concordance.protocol import Protocol
from concordance.truth.inference import INFERRED, SPLIT, STATUSES, infer


@dataclass(frozen=True)
class QuestionAgreement:
    """`agreeing` of the `assessed` gave the commonest answer. `answers` and `asked` follow the order of the opinions.

    An answer is None for "cannot assess", and also where that reviewer was not `asked`, as they left its group out.

    `status` is unanimous, majority, seniority (a tie that experience settled), tie, single or unread.
    """

    key: str
    title: str
    answers: list[int | None]
    asked: list[bool]
    agreeing: int
    assessed: int
    consensus: int | None
    status: str

    @property
    def differs(self) -> bool:
        return self.agreeing < self.assessed


def stance(statement: Statement) -> tuple[object, ...]:
    """Equal for opinions that agree on the diagnosis: one class, one cancer if any, and the same urgent suspicions.

    Words that have no class agree only with the same words.
    """
    diagnosis = statement.diagnosis
    which = diagnosis.identity if diagnosis.names_cancer or not diagnosis.diagnosis_class else ""
    return diagnosis.diagnosis_class, which, {each.identity for each in statement.considered if each.urgent}


def diagnoses_differ(opinions: Sequence[Opinion]) -> bool:
    return any(stance(opinion.statement) != stance(opinions[0].statement) for opinion in opinions[1:])


def outcomes_differ(opinions: Sequence[Opinion]) -> bool:
    return len({opinion.statement.outcome for opinion in opinions}) > 1


def disputed(opinions: Sequence[Opinion]) -> bool:
    """Whether they differ on what matters to the patient."""
    return diagnoses_differ(opinions) or outcomes_differ(opinions)


def agreement_of(opinions: Sequence[Opinion]) -> list[QuestionAgreement]:
    """The majority, as in studies: one case is too little to model raters. For what two or more answered."""
    uses = Counter(key for opinion in opinions for key in opinion.answers)
    protocols = (Protocol.from_dict(opinion.protocol) for opinion in opinions if opinion.protocol)
    questions = {question.key: question for each in protocols for question in each.questions if uses[question.key] > 1}
    if not questions:
        return []
    protocol = Protocol(tuple(questions.values()))
    given = [{key: opinion.answers[key] for key in questions if key in opinion.answers} for opinion in opinions]
    zeros = np.zeros(len(opinions), dtype=np.int32)
    labels = Labels(
        protocol=protocol,
        images=("case",),
        raters=tuple(str(opinion.pk) for opinion in opinions),
        image=zeros,
        rater=np.arange(len(opinions), dtype=np.int32),
        occasion=zeros,
        answers=np.array([parse_answers(protocol, answers, complete=False) for answers in given], dtype=np.int16),
    )
    years = {str(opinion.pk): opinion.author.years for opinion in opinions if opinion.author.years is not None}
    consensus = infer(labels, "majority", seniority=years)
    rows = []
    for question, code, status in zip(protocol.questions, consensus.answers[0], consensus.status[0], strict=True):
        answers, asked = [each.get(question.key) for each in given], [question.key in each for each in given]
        votes = Counter(answer for answer in answers if answer is not None)
        how = {INFERRED: "majority", SPLIT: "seniority"}.get(status, STATUSES[status])
        agreeing, answer = max(votes.values(), default=0), int(code) if code >= 0 else None
        rows.append(
            QuestionAgreement(question.key, question.title, answers, asked, agreeing, votes.total(), answer, how)
        )
    return rows
