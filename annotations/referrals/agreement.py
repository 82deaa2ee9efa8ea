"""How the opinions on one case agree, question by question."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotations.referrals.diagnoses import meaning
from annotations.referrals.models import CLINIC_PROTOCOL, Opinion
from annotations.referrals.opinion_text import current_diagnosis, current_outcome, is_rediagnosed
from annotations.studies.codewords import parse_answers
from concordance.labels import Labels
from concordance.truth.inference import INFERRED, SPLIT, STATUSES, infer


@dataclass(frozen=True)
class QuestionAgreement:
    """`agreeing` of the `assessed` gave the commonest answer. `answers` follows the order of the opinions.

    `status` is unanimous, majority, seniority (a tie that experience settled), tie, single or unread.
    """

    key: str
    title: str
    answers: list[int | None]
    agreeing: int
    assessed: int
    consensus: int | None
    status: str

    @property
    def differs(self) -> bool:
        return self.agreeing < self.assessed


def diagnoses_differ(opinions: Sequence[Opinion]) -> bool:
    """In words, or in the answer to whether it is BCC. A diagnosis by addendum replaces that answer too."""
    answers = {opinion.answers[CLINIC_PROTOCOL.diagnosis] for opinion in opinions if not is_rediagnosed(opinion)}
    return len(answers) > 1 or len({meaning(current_diagnosis(opinion)) for opinion in opinions}) > 1


def outcomes_differ(opinions: Sequence[Opinion]) -> bool:
    return len({current_outcome(opinion) for opinion in opinions}) > 1


def disputed(opinions: Sequence[Opinion]) -> bool:
    """Whether they differ on what matters to the patient."""
    return diagnoses_differ(opinions) or outcomes_differ(opinions)


def agreement_of(opinions: Sequence[Opinion]) -> list[QuestionAgreement]:
    """The majority, as in studies: one case is too little to model raters. Empty for fewer than two opinions."""
    if len(opinions) < 2:
        return []
    zeros = np.zeros(len(opinions), dtype=np.int32)
    labels = Labels(
        protocol=CLINIC_PROTOCOL,
        images=("case",),
        raters=tuple(str(opinion.pk) for opinion in opinions),
        image=zeros,
        rater=np.arange(len(opinions), dtype=np.int32),
        occasion=zeros,
        answers=np.array([parse_answers(CLINIC_PROTOCOL, opinion.answers) for opinion in opinions], dtype=np.int16),
    )
    years = {str(opinion.pk): opinion.author.years for opinion in opinions if opinion.author.years is not None}
    consensus = infer(labels, "majority", seniority=years)
    rows = []
    for question, code, status in zip(
        CLINIC_PROTOCOL.questions, consensus.answers[0], consensus.status[0], strict=True
    ):
        answers = [opinion.answers[question.key] for opinion in opinions]
        votes = Counter(answer for answer in answers if answer is not None)
        how = {INFERRED: "majority", SPLIT: "seniority"}.get(status, STATUSES[status])
        agreeing, answer = max(votes.values(), default=0), int(code) if code >= 0 else None
        rows.append(QuestionAgreement(question.key, question.title, answers, agreeing, votes.total(), answer, how))
    return rows
