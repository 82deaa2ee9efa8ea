"""STAPLE (Warfield, Zou and Wells 2004): Dawid-Skene over pixels, with the prior fixed at the mean marked share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from concordance.intervals import Floats

LEAST_RATERS = 3
MOST_STEPS = 5000
TOLERANCE = 1e-7
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Staple:
    """`inside` is each pattern's probability of being in the true region. The others are by rater."""

    inside: Floats
    sensitivity: Floats
    specificity: Floats


def staple(patterns: NDArray[np.bool_], pixels: NDArray[np.int64]) -> Staple:
    """`patterns` has a row for each combination of marks that occurs, and `pixels` says how often it does."""
    marked = patterns.astype(float)
    unmarked, inside = 1 - marked, marked.mean(axis=1)
    prior = pixels @ inside / pixels.sum()
    prior_odds, rates = _log(prior) - _log(1 - prior), np.zeros((2, patterns.shape[1]))
    for _ in range(MOST_STEPS):
        within, without = pixels * inside, pixels * (1 - inside)
        before = rates
        rates = np.array([within @ marked / max(within.sum(), _TINY), without @ unmarked / max(without.sum(), _TINY)])
        if np.abs(rates - before).max() < TOLERANCE:
            break
        (hit, rejection), (miss, false_alarm) = _log(rates), _log(1 - rates)
        odds = prior_odds + marked @ (hit - false_alarm) + unmarked @ (miss - rejection)
        inside = 1 / (1 + np.exp(-np.clip(odds, -700, 700)))
    return Staple(inside, *np.clip(rates, 0, 1))


def _log(shares: Floats) -> Floats:
    return np.log(np.maximum(shares, _TINY))
