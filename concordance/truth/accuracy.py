"""Answers scored against a truth: the reference, or the consensus."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from concordance.counts import Counts
from concordance.intervals import Estimate, Floats, wilson
from concordance.labels import Codes
from concordance.matching import Matched
from concordance.protocol import BINARY_LEVELS
from concordance.report import stored_sentences
from concordance.report.language import gettext_noop
from concordance.truth.inference import TIE, UNREAD, Verdict, leaders
from concordance.votes import tally

NO_DATA = "no data"
NOT_BINARY = Estimate.undefined(gettext_noop("The question is not binary, so this is given for each answer."))
ONE_SIDED = gettext_noop(
    "Partial verification: the images with a reference were given one answer, by this rater or the "
    "majority, so sensitivity and specificity cannot be measured."
)
TIES_SHARE = gettext_noop(
    "So that every method is scored on the same images, a tie earns a share of the credit: a half, if "
    "between two answers. PPV and NPV leave ties out."
)
SELECTION_P = 0.01


@dataclass(frozen=True)
class LevelAccuracy:
    """One answer against all the others."""

    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate


@dataclass(frozen=True)
class Accuracy:
    """`confusion` has a row per true answer and a column per given one. `by_level` is for questions not binary.

    `ties` of the n images have no answer, so are not in `confusion` or a predictive value. In the other measures each
    earns the share of its tied answers that are right, so that every method is scored on the same images.
    """

    n: int
    accuracy: Estimate
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    by_level: dict[str, LevelAccuracy]
    confusion: np.ndarray
    ties: int = 0
    reason: str | None = None


@dataclass(frozen=True)
class Verification:
    """Which images have a reference. `verified` and `unverified` count them by the majority's answer."""

    levels: tuple[str, ...]
    n: int
    read: int
    verified: tuple[int, ...]
    unverified: tuple[int, ...]
    partial_verification: bool
    warning: str | None
    note: str | None = None

    @property
    def one_sided(self) -> bool:
        return self.partial_verification and np.count_nonzero(self.verified) == 1


def score(
    confusion: np.ndarray, levels: tuple[str, ...], one_sided: bool = False, tied: Floats | None = None
) -> Accuracy:
    """`tied` is a second confusion matrix, in which each tied image is spread evenly over its tied answers."""
    confusion = confusion.astype(int)
    whole = confusion if tied is None else confusion + tied
    n = round(whole.sum())
    if n == 0:
        nothing = Estimate.undefined(NO_DATA)
        return Accuracy(0, nothing, nothing, nothing, nothing, nothing, {}, confusion, reason=NO_DATA)
    overall, ties = wilson(whole.trace(), n), n - int(confusion.sum())
    margins = list(zip(_margins(whole), _margins(confusion), strict=True))
    if levels == BINARY_LEVELS:
        return Accuracy(n, overall, *_rates(*margins[1], one_sided), {}, confusion, ties)
    by_level = {
        level: LevelAccuracy(*_rates(counted, settled, one_sided))
        for level, (counted, settled) in zip(levels, margins, strict=True)
        if counted.true or counted.called
    }
    return Accuracy(n, overall, NOT_BINARY, NOT_BINARY, NOT_BINARY, NOT_BINARY, by_level, confusion, ties)


class _Margin(NamedTuple):
    """One answer against the rest."""

    hits: float
    true: int
    called: float
    n: int

    @property
    def rejections(self) -> float:
        return round(self.n - self.true - self.called + self.hits, 9)


def _margins(table: np.ndarray) -> list[_Margin]:
    hits, true, called = table.diagonal().round(9), table.sum(axis=1).round().astype(int), table.sum(axis=0)
    n = round(table.sum())
    return [_Margin(h, t, c, n) for h, t, c in zip(hits.tolist(), true.tolist(), called.tolist(), strict=True)]


def _rates(whole: _Margin, settled: _Margin, one_sided: bool) -> tuple[Estimate, Estimate, Estimate, Estimate]:
    called = int(settled.called)
    ppv = wilson(settled.hits, called, gettext_noop("No image with a known answer was called positive."))
    npv = wilson(
        settled.rejections, settled.n - called, gettext_noop("No image with a known answer was called negative.")
    )
    if one_sided:
        return Estimate.undefined(ONE_SIDED, whole.true), Estimate.undefined(ONE_SIDED, whole.n - whole.true), ppv, npv
    sensitivity = wilson(whole.hits, whole.true, gettext_noop("No image is truly positive."))
    return (
        sensitivity,
        wilson(whole.rejections, whole.n - whole.true, gettext_noop("No image is truly negative.")),
        ppv,
        npv,
    )


def count_confusions(who: np.ndarray, raters: int, given: Codes, truth: Codes, levels: int) -> Counts:
    """From parallel arrays of who answered, what, and the true answer. The table is by rater, truth and answer.

    A row and a column at the front take the cases with no true answer, or none given.
    """
    return Counts.of((who, np.maximum(truth, -1) + 1, np.maximum(given, -1) + 1), (raters, levels + 1, levels + 1))


def score_rater(table: Floats, levels: tuple[str, ...], verified: Verification | None = None) -> Accuracy:
    """From their part of `count_confusions`.

    `verified` comes with a reference. Sensitivity and specificity are then withheld where they are 0 or 1 by
    construction: when all that it checks got one answer, from this rater or the majority, and others went unchecked.
    """
    return score(table[1:, 1:], levels, verified is not None and (verified.one_sided or _is_one_sided(table)))


def _is_one_sided(table: Floats) -> bool:
    checked, unchecked = table[1:, 1:].sum(axis=0) > 0, table[0, 1:] > 0
    return bool(checked.sum() == 1 and (unchecked & ~checked).any())


def score_consensus(verdict: Verdict, reference: Matched, verified: Verification) -> Accuracy:
    truth, size = reference.answers, len(reference.levels)
    table = tally((np.maximum(truth, -1) + 1, verdict.answers + 1), (size + 1, size + 1))
    rows = np.flatnonzero((verdict.status == TIE) & (truth >= 0))
    leading = leaders(verdict.posteriors[rows]).T
    tied = np.zeros((size, size))
    np.add.at(tied[:, : leading.shape[1]], truth[rows], leading / leading.sum(axis=1, keepdims=True))
    return score(table[1:, 1:], reference.levels, verified.one_sided or _is_one_sided(table), tied)


def verification(reference: Matched, majority: Verdict, note: str | None) -> Verification:
    """Warns when having a reference depends on what the raters said (Begg and Greenes 1983), as with biopsies."""
    known, called, read = reference.answers >= 0, majority.answers >= 0, majority.status != UNREAD
    table = tally((known[called], majority.answers[called]), (2, len(reference.levels)))
    unverified, verified = (tuple(row) for row in table.astype(int).tolist())
    n, total = int((known & read).sum()), int(read.sum())
    table = table[:, table.sum(axis=0) > 0]
    warning = None
    if table.shape[1] > 1 and table.sum(axis=1).all():
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        p = chdtrc(table.shape[1] - 1, ((table - expected) ** 2 / expected).sum())
        opening = stored_sentences.ONE_VERIFIED if n == 1 else stored_sentences.SOME_VERIFIED
        if np.count_nonzero(verified) == 1:
            warning = opening % {"n": n, "total": total, "reason": _one_sided_call(reference.levels, verified, n)}
        elif p < SELECTION_P:
            warning = opening % {"n": n, "total": total, "reason": stored_sentences.VERIFIED_BY_ANSWER}
    return Verification(reference.levels, n, total, verified, unverified, warning is not None, warning, note)


def _one_sided_call(levels: tuple[str, ...], verified: tuple[int, ...], n: int) -> str:
    answer, settled = levels[int(np.argmax(verified))], sum(verified)
    binary = levels == BINARY_LEVELS
    call = stored_sentences.CALLS[int(answer)] if binary else f'"{answer}"'
    if n == 1:
        said = stored_sentences.CALLED_ON_IT
    else:
        said = stored_sentences.CALLED_ON_EACH if settled == n else stored_sentences.CALLED_ON_SOME
    return said % {"call": call, "n": settled, "measure": "NPV" if binary and answer == "0" else "PPV"}
