"""Soften a method's probabilities where reference results or adjudications show them to be too sure.

Each image's probabilities are raised to a power and scaled to sum to one (temperature scaling), so no answer changes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from concordance.intervals import Floats
from concordance.labels import Codes
from concordance.truth.inference import INFERRED, OVERRULED, SPLIT, TIE, Verdict
from concordance.votes import Mask

FEWEST_CASES = 20
FEWEST_OF_AN_ANSWER = 5
POWERS = np.linspace(1, 0.1, 19)  # never above 1: checked cases are seldom a fair sample, and doubt is the safer error
LEAST_CHANCE = 1e-6
BINS = 10


@dataclass(frozen=True)
class Calibration:
    """A power of 1 changes nothing. Adjudicators see mostly disputes, so their decisions set only `disputed_power`.

    With `only_answer`, nearly all checked cases had that answer, so others are left as they were. The two errors are
    over the checked cases, each softened by the power that the other cases chose.
    """

    references: int
    decisions: int
    power: float
    disputed_power: float
    only_answer: str | None
    error_before: float
    error_after: float

    @property
    def softens(self) -> bool:
        return min(self.power, self.disputed_power) < 1

    def applied_to(self, verdict: Verdict, levels: tuple[str, ...]) -> Verdict:
        if not self.softens:
            return verdict
        powers = np.where(_is_disputed(verdict), self.disputed_power, self.power)
        if self.only_answer is not None:
            powers[verdict.answers != levels.index(self.only_answer)] = 1
        posteriors = _softened(verdict.posteriors, powers[:, None])
        return verdict._replace(posteriors=posteriors, probability=posteriors.max(axis=1))


class _Choice(NamedTuple):
    power: float
    held_out: Floats  # for each case, the power that the others would choose


def learn_calibration(
    verdict: Verdict, reference: Codes, decided: Codes, levels: tuple[str, ...]
) -> Calibration | None:
    """`verdict` must not have seen the true answers, which are negative where unknown. None with too few of them."""
    disputed, is_read = _is_disputed(verdict), ~np.isnan(verdict.probability)
    truth = np.where(reference >= 0, reference, np.where(disputed, decided, reference))
    rows = np.flatnonzero((truth >= 0) & is_read)
    if len(rows) < FEWEST_CASES:
        return None
    posteriors, truth, is_reference = verdict.posteriors[rows], truth[rows], reference[rows] >= 0
    chances = np.column_stack([_softened(posteriors, power)[np.arange(len(rows)), truth] for power in POWERS])
    losses = -np.log(np.maximum(chances, LEAST_CHANCE))
    held_out, powers = np.ones(len(rows)), []
    for own, pooled in ((~disputed[rows], is_reference), (disputed[rows], np.ones(len(rows), dtype=bool))):
        teaching = own if own.sum() >= FEWEST_CASES else pooled
        choice = _choose(losses[teaching])
        held_out[own] = choice.held_out[own[teaching]]
        powers.append(choice.power)

    answers = verdict.answers[rows]
    covered = np.flatnonzero(np.bincount(answers[answers >= 0], minlength=1) >= FEWEST_OF_AN_ANSWER)
    return Calibration(
        references=int(is_reference.sum()),
        decisions=int((~is_reference).sum()),
        power=powers[0],
        disputed_power=powers[1],
        only_answer=levels[covered[0]] if len(covered) == 1 else None,
        error_before=_error(posteriors, truth),
        error_after=_error(_softened(posteriors, held_out[:, None]), truth),
    )


def _choose(losses: Floats) -> _Choice:
    """`losses` is cases × POWERS. Softening must lower the loss of left-out cases by over a standard error."""
    if len(losses) >= FEWEST_CASES:
        totals = losses.sum(axis=0)
        by_others = (totals - losses).round(9).argmin(axis=1)
        gains = losses[:, 0] - losses[np.arange(len(losses)), by_others]
        if gains.sum() > gains.std() * np.sqrt(len(gains)):
            return _Choice(round(float(POWERS[totals.round(9).argmin()]), 2), POWERS[by_others])
    return _Choice(1.0, np.ones(len(losses)))


def _is_disputed(verdict: Verdict) -> Mask:
    return np.isin(verdict.status, (INFERRED, SPLIT, OVERRULED, TIE))


def _softened(posteriors: Floats, power: Floats | float) -> Floats:
    raised = posteriors**power
    return raised / raised.sum(axis=1, keepdims=True)


def _error(posteriors: Floats, truth: Codes) -> float:
    """The mean gap between probability and accuracy, in bins. A tie earns a share of the credit."""
    stated = posteriors.max(axis=1).round(9)
    leading = posteriors.round(9) == stated[:, None]
    credit = leading[np.arange(len(truth)), truth] / leading.sum(axis=1)
    gaps = np.bincount(np.minimum(stated * BINS, BINS - 1).astype(int), credit - stated)
    return round(float(np.abs(gaps).sum() / len(truth)), 6)
