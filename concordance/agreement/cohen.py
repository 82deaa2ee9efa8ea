"""Cohen's kappa, between two raters or between one rater's first and second readings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from concordance.agreement.coefficients import (
    ADDED_AGREEING,
    ADDED_DISAGREEING,
    MAX_CELLS,
    NO_VARIATION,
    Weighting,
    agreement_weights,
)
from concordance.counts import Counts
from concordance.intervals import Estimate, Floats, Z, coefficient
from concordance.report.language import gettext_noop
from concordance.votes import Positions, Votes, tally

NOTHING_SHARED = gettext_noop("No image has an answer from both.")
ENOUGH_SHARED = 20  # images, for a pair to count in a summary


@dataclass(frozen=True)
class PairKappa:
    a: str
    b: str
    kappa: Estimate

    def to_dict(self) -> dict[str, Any]:
        return {"a": self.a, "b": self.b, **self.kappa.to_dict()}


@dataclass(frozen=True)
class PairSummary:
    """Kappa over `pairs` pairs of raters, each weighted by its images, of which they share `least` to `most`.

    `left_out` pairs have a kappa, but on too few images beside the others. `std` is the population SD, and `sample_std`
    divides by the effective number of pairs less one.
    """

    pairs: int
    mean: float | None = None
    std: float | None = None
    sample_std: float | None = None
    least: int = 0
    most: int = 0
    left_out: int = 0
    reason: str | None = None

    @classmethod
    def of(cls, kappas: Floats, images: Floats) -> "PairSummary":
        if not len(kappas):
            return cls(0, reason=gettext_noop("No pair of raters has a kappa."))
        enough = images >= min(ENOUGH_SHARED, images.max() / 2)
        kappas, images = kappas[enough], images[enough]
        sizes = int(images.min()), int(images.max()), int((~enough).sum())
        if len(kappas) == 1:
            return cls(
                1, float(kappas[0]), 0.0, None, *sizes, gettext_noop("One pair gives no sample standard deviation.")
            )
        std, sample_std = (float(np.sqrt(np.cov(kappas, aweights=images, ddof=ddof))) for ddof in (0, 1))
        return cls(len(kappas), float(np.average(kappas, weights=images)), std, sample_std, *sizes)


@dataclass(frozen=True, eq=False)
class PairTables:
    """The cross-tables of many pairs, as their non-empty cells. `keys` names each pair, in rising order."""

    keys: Positions
    pair: Positions
    first: Positions
    second: Positions
    images: Floats
    levels: int

    @classmethod
    def of(cls, cells: Counts) -> "PairTables":
        """From images by pair, first answer and second answer."""
        levels = cells.shape[1]
        row = cells.keys // levels  # several times as quick as `divmod`
        key = row // levels
        starts = np.flatnonzero(np.concatenate([key[:1] >= 0, key[1:] != key[:-1]]))
        pair = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(key)))
        return cls(
            key[starts], pair, row - key * levels, cells.keys - row * levels, cells.numbers.astype(float), levels
        )

    def values(self, weighting: Weighting | None = None) -> tuple[Floats, Floats]:
        """Each pair's kappa, or NaN, and its number of images."""
        weights, shape = agreement_weights(self.levels, weighting), (len(self.keys), self.levels)
        rows = tally((self.pair, self.first), shape, self.images)
        columns = tally((self.pair, self.second), shape, self.images)
        apart = tally((self.pair,), shape[:1], self.images * (1 - weights)[self.first, self.second])
        ones = np.ones(self.levels)  # a product sums a short last axis far quicker than `sum`
        images = rows @ ones
        by_chance = (rows @ (1 - weights) * columns) @ ones / images
        return 1 - apart / np.where(by_chance > 0, by_chance, np.nan), images

    def summary(self, weighting: Weighting | None = None) -> PairSummary:
        kappas, images = self.values(weighting)
        defined = np.isfinite(kappas)
        return PairSummary.of(kappas[defined], images[defined])

    def kappas(self, keys: Positions, weighting: Weighting | None = None) -> list[Estimate]:
        """The kappa of each of the given pairs, whose keys rise."""
        weights = agreement_weights(self.levels, weighting)
        position = np.where(np.isin(self.keys, keys), np.searchsorted(keys, self.keys), -1)[self.pair]
        estimates: list[Estimate] = []
        step = max(1, MAX_CELLS // self.levels**2)
        for start in range(0, len(keys), step):
            own = (position >= start) & (position < start + step)
            shape = (min(step, len(keys) - start), self.levels, self.levels)
            tables = tally((position[own] - start, self.first[own], self.second[own]), shape, self.images[own])
            estimates += cohen_kappas(tables, weights)
        return estimates


def count_pairs(votes: Votes) -> Counts:
    """Images by pair and by their two answers, from one sparse product. The pair a < b is a × raters + b."""
    matrix, shape = votes.matrix, (votes.raters**2, votes.levels, votes.levels)
    weighted = sparse.csr_array((votes.weight[votes.pattern], matrix.indices, matrix.indptr), shape=matrix.shape)
    cells = (matrix.T @ weighted).tocoo()
    a, first = np.divmod(cells.row.astype(np.intp), votes.levels)
    b, second = np.divmod(cells.col.astype(np.intp), votes.levels)
    once = a < b
    return Counts.of(((a * votes.raters + b)[once], first[once], second[once]), shape, cells.data[once])


def cohen_kappas(tables: Floats, weights: Floats) -> list[Estimate]:
    """Cohen (1960, 1968) for a stack of cross-tables, with the standard error of Fleiss, Cohen and Everitt (1969)."""
    levels = len(weights)
    same = np.eye(levels)
    with np.errstate(divide="ignore", invalid="ignore"):
        values, errors = _kappa(tables, weights)
        low, low_se = _kappa(tables + ADDED_DISAGREEING * (1 - same) / (levels * (levels - 1)), weights)
        high, high_se = _kappa(tables + ADDED_AGREEING * same / levels, weights)
    rows = np.column_stack([values, errors, low - Z * low_se, high + Z * high_se, tables.sum(axis=(1, 2))])
    return [
        coefficient(value, se, low, high, int(n))
        if defined
        else Estimate.undefined(NO_VARIATION if n else NOTHING_SHARED, int(n))
        for (value, se, low, high, n), defined in zip(rows.tolist(), np.isfinite(values).tolist(), strict=True)
    ]


def _kappa(tables: Floats, weights: Floats) -> tuple[Floats, Floats]:
    n = tables.sum(axis=(1, 2))
    shares, apart = tables / n[:, None, None], 1 - weights
    rows, columns = shares.sum(axis=2), shares.sum(axis=1)
    by_row, by_column = columns @ apart, rows @ apart
    by_chance = (rows * by_row).sum(axis=1)
    ratio = ((shares * apart).sum(axis=(1, 2)) / by_chance)[:, None, None]
    influence = apart - ratio * (by_row[:, :, None] + by_column[:, None, :] - by_chance[:, None, None])
    return 1 - ratio[:, 0, 0], np.sqrt((shares * influence**2).sum(axis=(1, 2)) / n) / by_chance
