"""Inference that treats both readers and cases as random samples.

Obuchowski and Rockette (1995), with the degrees of freedom of Hillis (2007). Covariances come from the jackknife over
cases; those that share a lesion or patient are left out together.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc, stdtrit

from concordance.intervals import Estimate, Floats
from concordance.readers.jackknife import Jackknifed
from concordance.report.language import gettext_noop

MOST_DF = 1e6  # stands for infinitely many, which JSON cannot hold
NOTHING = 1e-15
NO_SPREAD = gettext_noop("Every reader and case shows the same, so there is no spread to give an interval.")
ONE_READER = gettext_noop("With one reader, the interval holds for that reader alone.")

Clusters = NDArray[np.intp]


@dataclass(frozen=True)
class Variances:
    """What a later study is planned from: the variance of round × reader, and the cases' variance and covariances.

    `cov1` is between rounds of one reader, `cov2` between readers in one round, and `cov3` across both.
    """

    cases: int
    interaction: float
    error: float
    cov1: float
    cov2: float
    cov3: float


@dataclass(frozen=True)
class Tested:
    """`difference` is the first less the second. With more than two, `f`, `df` and `p` are of all at once."""

    difference: Estimate
    f: float | None = None
    df: float | None = None
    p: float | None = None
    variances: Variances | None = None


@dataclass(frozen=True, eq=False)
class _Covariances:
    """Sums over pairs of figures, by their two rounds: those of `one` reader, and those of any two or one."""

    one: Floats
    every: Floats
    images: int

    @classmethod
    def of(cls, by_reader: Sequence[Sequence[Jackknifed | None]], cluster: Clusters) -> "_Covariances":
        rounds, size = len(by_reader[0]), int(cluster.max()) + 1
        one, total, used = np.zeros((rounds, rounds)), np.zeros((rounds, size)), np.zeros(len(cluster), dtype=bool)
        for figures in by_reader:
            changes = np.zeros((rounds, size))
            for row, figure in zip(changes, figures, strict=True):
                if figure is not None:
                    row += np.bincount(cluster[figure.image], figure.change, size)
                    used[figure.image] = True
            one += changes @ changes.T
            total += changes
        units = len(np.unique(cluster[used]))
        scale = (units - 1) / units
        return cls(scale * one, scale * total @ total.T, int(used.sum()))

    def between_readers(self, at: int, readers: int) -> float:
        return float(self.every[at, at] - self.one[at, at]) / (readers * (readers - 1))


def mean_of(figures: Sequence[Jackknifed], cluster: Clusters, floor: float = 0) -> Estimate:
    """The readers' mean, with an interval that is cut to `floor` and 1."""
    found, readers = _Covariances.of([[figure] for figure in figures], cluster), len(figures)
    values = np.array([figure.value for figure in figures])
    if readers == 1:
        return _estimate(values[0], found.one[0, 0], MOST_DF, found.images, floor, ONE_READER)
    of_readers = float(values.var(ddof=1)) / readers
    variance = of_readers + max(found.between_readers(0, readers), 0)
    return _estimate(
        values.mean(), variance, satterthwaite(variance, of_readers**2 / (readers - 1)), found.images, floor
    )


def compare(by_reader: Sequence[Sequence[Jackknifed]], cluster: Clusters) -> Tested:
    """Each reader has a figure for every round."""
    values = np.array([[figure.value for figure in figures] for figures in by_reader])
    (readers, rounds), found = values.shape, _Covariances.of(by_reader, cluster)
    means = values.mean(axis=0)
    error, cov1 = _on_and_off_diagonal(found.one / readers)
    if readers == 1:
        spread, df, variances = error - cov1, MOST_DF, None
    else:
        cov2, cov3 = _on_and_off_diagonal((found.every - found.one) / (readers * (readers - 1)))
        residuals = values - means - values.mean(axis=1, keepdims=True) + means.mean()
        free = (rounds - 1) * (readers - 1)
        interaction, shared = float((residuals**2).sum()) / free, max(cov2 - cov3, 0)
        spread = interaction + readers * shared
        df = satterthwaite(spread, interaction**2 / free)
        variances = Variances(found.images, max(interaction - error + cov1 + shared, 0), error, cov1, cov2, cov3)
    reason = ONE_READER if readers == 1 else None
    difference = _estimate(means[0] - means[1], 2 * spread / readers, df, found.images, -1, reason)
    if difference.ci is None:
        return Tested(difference)
    f = readers * float(means.var(ddof=1)) / spread
    return Tested(difference, f, df, float(fdtrc(rounds - 1, df, f)), variances)


def compare_apart(first: Sequence[Jackknifed], second: Sequence[Jackknifed], cluster: Clusters) -> Tested:
    """Two sets of at least two readers each, with nobody in both. They may share cases."""
    found = _Covariances.of([*([each, None] for each in first), *([None, each] for each in second)], cluster)
    values = [np.array([figure.value for figure in figures]) for figures in (first, second)]
    of_readers = [float(own.var(ddof=1)) / len(own) for own in values]
    within = found.between_readers(0, len(first)) + found.between_readers(1, len(second))
    variance = sum(of_readers) + max(within - 2 * float(found.every[0, 1]) / (len(first) * len(second)), 0)
    df = satterthwaite(variance, sum(part**2 / (len(own) - 1) for part, own in zip(of_readers, values, strict=True)))
    return difference_test(float(values[0].mean() - values[1].mean()), variance, df, found.images)


def difference_test(value: float, variance: float, df: float, n: int) -> Tested:
    difference = _estimate(value, variance, df, n, -1)
    if difference.ci is None:
        return Tested(difference)
    return Tested(difference, value**2 / variance, df, float(fdtrc(1, df, value**2 / variance)))


def _on_and_off_diagonal(matrix: Floats) -> tuple[float, float]:
    """The mean of each."""
    size, trace = len(matrix), float(matrix.trace())
    return trace / size, (float(matrix.sum()) - trace) / (size * (size - 1))


def satterthwaite(variance: float, uncertain: float) -> float:
    """Degrees of freedom. `uncertain` sums each estimated part of the variance, squared, over its own."""
    return min(variance**2 / uncertain, MOST_DF) if uncertain > NOTHING**2 else MOST_DF


def _estimate(value: float, variance: float, df: float, n: int, floor: float, reason: str | None = None) -> Estimate:
    value = float(value)
    if variance < NOTHING:
        return Estimate(value, None, None, n, NO_SPREAD)
    se = math.sqrt(variance)
    reach = float(stdtrit(df, 0.975)) * se
    return Estimate(value, se, (min(max(value - reach, floor), value), max(min(value + reach, 1.0), value)), n, reason)
