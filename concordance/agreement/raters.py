"""What sets a rater apart: answers that they give more or less often than the others, and being outvoted."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import bdtrc, ndtr, ndtri

from concordance.intervals import Estimate, wilson
from concordance.protocol import Question
from concordance.votes import Mask, Votes, tally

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


def calling(votes: Votes, question: Question, questions: int, is_person: Mask) -> list[dict[str, Calling]]:
    """For each rater, by answer; a binary question has only "1".

    A tendency needs a ratio beyond 1.5 and a paired test that survives Bonferroni's correction over the raters, the
    answers and the study's `questions`, both against the others and against the median rater's ratio.
    The median keeps one over-caller from making everyone else an under-caller.
    """
    shared = votes.totals[votes.pattern] >= 2
    pattern, rater, level = votes.pattern[shared], votes.rater[shared], votes.level[shared]
    weight, others = votes.weight[pattern], votes.totals[pattern] - 1
    n = tally((rater,), (votes.raters,), weight)
    result: list[dict[str, Calling]] = [{} for _ in range(votes.raters)]
    codes = [1] if question.answers.are_yes_or_no else np.flatnonzero(np.bincount(level)).tolist()
    for code in codes:
        own = level == code
        difference = own - (votes.counts[:, code][pattern] - own) / others
        calls, excess, squares = (tally((rater,), n.shape, weight * x) for x in (own, difference, difference**2))
        expected = np.maximum(calls - excess, 0).round(9)
        # Under the null the differences have mean 0, so their raw squares give the variance, as in McNemar's test.
        spread = np.sqrt(np.maximum(squares, 1e-12))
        p = 2 * ndtr(-np.abs(excess) / spread)
        judged = is_person & (n >= MIN_SHARED)
        typical = np.exp(np.median(np.log((calls + 0.5) / (expected + 0.5))[judged])) if judged.any() else 1.0
        margin = -ndtri(FALSE_ALARMS / 2 / max(judged.sum() * len(codes) * questions, 1)) * spread
        ceiling, floor = expected * max(typical, 1), expected * min(typical, 1)
        over = judged & (calls > ceiling + margin) & (calls >= ceiling * NOTABLE_RATIO)
        under = judged & (calls < floor - margin) & (calls <= floor / NOTABLE_RATIO)
        for who in np.flatnonzero(n).tolist():
            result[who][question.levels[code]] = Calling(
                rate=wilson(calls[who], n[who]),
                others=float(expected[who] / n[who]),
                ratio=float(calls[who] / expected[who]) if expected[who] else None,
                p=float(p[who]),
                tendency="over" if over[who] else "under" if under[who] else None,
            )
    return result


def outvoted_beyond_chance(votes: Votes, questions: int, is_person: Mask) -> Mask:
    """By rater. Among equals, any of an image's raters is as likely to be the one who is outvoted.

    The binomial test has Bonferroni's correction over the raters and the study's `questions`. It goes by the votes,
    since a model settles each split against whoever looks worst so far, and so magnifies chance.
    """
    weight, shape = votes.weight[votes.pattern], (votes.raters,)
    losing_share = (votes.counts * ~votes.leading).sum(axis=1) / votes.totals
    outvoted = tally((votes.rater,), shape, weight * ~votes.leading[votes.pattern, votes.level]).astype(int)
    expected = tally((votes.rater,), shape, weight * losing_share[votes.pattern])
    judged = is_person & (tally((votes.rater,), shape, weight * (votes.totals[votes.pattern] >= 2)) >= MIN_SHARED)
    p = bdtrc(outvoted - 1, outvoted.sum(), expected / max(outvoted.sum(), 1))
    return judged & (outvoted >= MIN_OUTVOTED) & (p * judged.sum() * questions < FALSE_ALARMS)
