"""What sets a rater apart: answers that they give more or less often than the others, and being outvoted."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import bdtrc, ndtr, ndtri

from concordance.agreement.stances import Stances
from concordance.intervals import Estimate, Floats, wilson
from concordance.protocol import Question
from concordance.votes import Mask, tally

NOTABLE_RATIO = 1.5
FALSE_ALARMS = 0.05  # the share of studies of equal raters in which one kind of finding may name someone
MIN_OUTVOTED = 5  # images, below which nobody is singled out
MIN_SHARED = 20  # images, below which the normal test of a calling rate is not trusted


@dataclass(frozen=True)
class Calling:
    """How often a rater gives an answer, beside other raters of the same images. If those never do, no ratio."""

    rate: Estimate
    others: float
    ratio: float | None
    p: float
    tendency: Literal["over", "under"] | None


class _Calls(NamedTuple):
    """Of one answer, by rater."""

    calls: Floats
    expected: Floats
    p: Floats
    over: Mask
    under: Mask


class Callings:
    """How often each rater gives each answer. A binary question has only "1".

    A tendency needs a ratio beyond 1.5 and a paired test that survives Bonferroni's correction over the raters, the
    answers and the study's `questions`, both against the others and against the median rater's ratio.
    The median keeps one over-caller from making everyone else an under-caller.
    """

    def __init__(self, stances: Stances, question: Question, questions: int, is_person: Mask) -> None:
        counts, totals = stances.splits.counts, stances.splits.counts.sum(axis=1)
        shared = stances.table.only(totals[stances.table.indices[0]] >= 2)
        (split, rater, level), weight = shared.indices, shared.numbers
        others = totals[split] - 1
        self._images = n = tally((rater,), (stances.raters,), weight)
        self.judged = judged = is_person & (n >= MIN_SHARED)
        self._by_answer: dict[str, _Calls] = {}
        codes = [1] if question.answers.are_yes_or_no else np.flatnonzero(np.bincount(level)).tolist()
        for code in codes:
            own = level == code
            difference = own - (counts[:, code][split] - own) / others
            calls, excess, squares = (tally((rater,), n.shape, weight * x) for x in (own, difference, difference**2))
            expected = np.maximum(calls - excess, 0).round(9)
            # Under the null the differences have mean 0, so their raw squares give the variance, as in McNemar's test.
            spread = np.sqrt(np.maximum(squares, 1e-12))
            typical = np.exp(np.median(np.log((calls + 0.5) / (expected + 0.5))[judged])) if judged.any() else 1.0
            margin = -ndtri(FALSE_ALARMS / 2 / max(judged.sum() * len(codes) * questions, 1)) * spread
            ceiling, floor = expected * max(typical, 1), expected * min(typical, 1)
            self._by_answer[question.levels[code]] = _Calls(
                calls,
                expected,
                p=2 * ndtr(-np.abs(excess) / spread),
                over=judged & (calls > ceiling + margin) & (calls >= ceiling * NOTABLE_RATIO),
                under=judged & (calls < floor - margin) & (calls <= floor / NOTABLE_RATIO),
            )

    def of_rater(self, rater: int) -> dict[str, Calling]:
        return {answer: self._calling(rater, answer) for answer in self._by_answer} if self._images[rater] else {}

    def tendencies(self) -> list[tuple[int, str, Calling]]:
        """Each rater and answer that has one."""
        return [
            (rater, answer, self._calling(rater, answer))
            for answer, found in self._by_answer.items()
            for rater in np.flatnonzero(found.over | found.under).tolist()
        ]

    def _calling(self, rater: int, answer: str) -> Calling:
        calls, expected, p, over, under = (column[rater].item() for column in self._by_answer[answer])
        images = int(self._images[rater])
        return Calling(
            rate=wilson(calls, images),
            others=expected / images,
            ratio=calls / expected if expected else None,
            p=p,
            tendency="over" if over else "under" if under else None,
        )


def outvoted_beyond_chance(stances: Stances, questions: int, is_person: Mask) -> Mask:
    """By rater. Among equals, any of an image's raters is as likely to be the one who is outvoted.

    The binomial test has Bonferroni's correction over the raters and the study's `questions`. It goes by the votes,
    since a model settles each split against whoever looks worst so far, and so magnifies chance.
    """
    (split, rater, level), weight, shape = stances.table.indices, stances.table.numbers, (stances.raters,)
    counts, totals = stances.splits.counts, stances.splits.counts.sum(axis=1)
    losing = counts < counts.max(axis=1, keepdims=True, initial=0)
    outvoted = tally((rater,), shape, weight * losing[split, level]).astype(int)
    expected = tally((rater,), shape, weight * ((counts * losing).sum(axis=1) / totals)[split])
    judged = is_person & (tally((rater,), shape, weight * (totals[split] >= 2)) >= MIN_SHARED)
    p = bdtrc(outvoted - 1, outvoted.sum(), expected / max(outvoted.sum(), 1))
    return judged & (outvoted >= MIN_OUTVOTED) & (p * judged.sum() * questions < FALSE_ALARMS)
