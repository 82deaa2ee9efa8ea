"""The final ground truth: the inferred consensus, with adjudicators' decisions laid over it."""

from collections.abc import Iterable, Iterator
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


def decided_cells(
    protocol: Protocol, image_ids: NDArray[np.int64], decisions: Iterable[Decided]
) -> Iterator[tuple[int, int, int]]:
    """The row, column and code of each decision. Those on other images are passed over."""
    rows = {image_id: row for row, image_id in enumerate(image_ids.tolist())}
    for image_id, key, level in decisions:
        if image_id in rows:
            yield rows[image_id], protocol.index(key), protocol.question(key).answers.stored_code(level)


def overrule(protocol: Protocol, image_ids: NDArray[np.int64], inferred: Truth, decisions: Iterable[Decided]) -> Truth:
    """A decision between categories has probability 1.

    A question that the final answer to an earlier one does not call for has no answer.
    """
    answers, probability, status = inferred.answers.copy(), inferred.probability.copy(), inferred.status.copy()
    for row, column, code in decided_cells(protocol, image_ids, decisions):
        answers[row, column], status[row, column] = code, ADJUDICATED
        probability[row, column] = 1.0 if protocol.questions[column].answers.are_categories else np.nan
    out = ruled_out(protocol, answers)
    answers[out], probability[out], status[out] = UNANSWERED, np.nan, UNREAD
    return Truth(answers, probability, status)
