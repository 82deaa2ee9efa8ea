"""A rater's stored answers, beside the final ground truth."""

import numpy as np

from annotations.consensus import final_consensus, selectors
from annotations.consensus.models import Result
from annotations.studies.selectors import Access
from concordance.labels import UNANSWERED
from concordance.truth.differences import OwnAnswers, count_support


def own_answers(access: Access, result: Result) -> OwnAnswers | None:
    if access.member is None or access.member.name not in result.raters:
        return None
    study, rater = access.study, result.raters.index(access.member.name)
    decisions = final_consensus.decided(final_consensus.standing_decisions(study))
    is_right_or_wrong = [question.answers.are_categories for question in study.protocol.questions]
    pieces = []
    for chunk in selectors.chunks_of(result):
        truth = final_consensus.overrule(study.protocol, chunk.image_ids, chunk.truths[result.method], decisions)
        first = chunk.occasion == 0
        agreeing, voters = count_support(chunk.image[first], chunk.answers[first], truth.answers)
        own = np.where(is_right_or_wrong, chunk.answers_of(rater), UNANSWERED)
        pieces.append((chunk.numbers, own, truth.answers, truth.status, agreeing, voters))
    return OwnAnswers(*map(np.concatenate, zip(*pieces, strict=True))) if pieces else None
