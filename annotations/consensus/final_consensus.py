"""The final ground truth: the inferred consensus, with adjudicators' decisions laid over it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from annotations.consensus.models import Decision
from annotations.studies.models import Study
from concordance.labels import UNANSWERED, Codes
from concordance.protocol import Protocol
from concordance.protocol.conditions import ruled_out
from concordance.truth.inference import ADJUDICATED, UNREAD

Decided = tuple[int, str, str]  # image id, question key, level


@dataclass(frozen=True, eq=False)
class Truth:
    """Arrays of images × questions, as in `concordance`'s Consensus."""

    answers: Codes
    probability: NDArray[np.float64]
    status: NDArray[np.int8]


def standing_decisions(study: Study) -> QuerySet[Decision]:
    return Decision.objects.filter(study=study, is_current=True).exclude(answer="")


def decided(decisions: QuerySet[Decision]) -> list[Decided]:
    return list(decisions.values_list("image", "question", "answer"))


def overrule(protocol: Protocol, image_ids: NDArray[np.int64], inferred: Truth, decisions: Iterable[Decided]) -> Truth:
    """A decision between categories has probability 1. Those on other images are passed over.

    A question that the final answer to an earlier one does not call for has no answer.
    """
    answers, probability, status = inferred.answers.copy(), inferred.probability.copy(), inferred.status.copy()
    rows = {image_id: row for row, image_id in enumerate(image_ids.tolist())}
    for image_id, key, level in decisions:
        if image_id in rows:
            cell = rows[image_id], protocol.index(key)
            kind = protocol.question(key).answers
            answers[cell], status[cell] = kind.stored_code(level), ADJUDICATED
            probability[cell] = 1.0 if kind.are_categories else np.nan
    out = ruled_out(protocol, answers)
    answers[out], probability[out], status[out] = UNANSWERED, np.nan, UNREAD
    return Truth(answers, probability, status)
