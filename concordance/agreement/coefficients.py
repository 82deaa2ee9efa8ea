"""Agreement among any number of raters, under any pattern of missing answers.

Values and linearised standard errors follow Gwet, Handbook of Inter-Rater Reliability, 4th edition (2014).
"""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from concordance.agreement.stances import Splits
from concordance.intervals import Estimate, Floats, Z, coefficient, score_interval
from concordance.report.language import gettext_noop

Weighting = Literal["linear", "quadratic"]
WEIGHTINGS: tuple[Weighting, ...] = ("linear", "quadratic")

NO_OVERLAP = gettext_noop("No image that agreement covers has answers from two raters.")
NO_VARIATION = gettext_noop("Every answer is the same, so agreement beyond chance cannot be measured.")
ONE_LEVEL = gettext_noop("The question has only one possible answer.")

CERTAIN = 1 - 1e-12  # agreement by chance that leaves no room for more
MAX_CELLS = 2_000_000  # of one working array, which bounds memory with many raters or levels

# Value ± 1.96 SE fails when agreements on a rare answer, or disagreements, are few, for then the SE is too small as
# well. So the upper limit is that of the data with agreeing images added, spread over the levels, and the lower limit
# that with a disagreeing one added. For a small count, adding one gives nearly the mid-p exact limit.
ADDED_AGREEING = 2.0
ADDED_DISAGREEING = 1.0


def agreement_weights(levels: int, weighting: Weighting | None = None) -> Floats:
    """The credit for each pair of answers, from 1 for the same to 0 for the ends of the protocol's full scale."""
    if weighting is None:
        return np.eye(levels)
    distance = np.abs(np.subtract.outer(np.arange(levels), np.arange(levels))) / max(levels - 1, 1)
    return 1 - (distance if weighting == "linear" else distance**2)


class Fit(NamedTuple):
    """A coefficient for each of several samples. The interval uses `interval_se`."""

    value: Floats
    se: Floats
    interval_se: Floats


def fleiss_kappa(splits: Splits, weighting: Weighting | None = None) -> Estimate:
    """Fleiss (1971): agreement beyond that of raters who answer at random with the pooled prevalence."""
    weights = agreement_weights(splits.counts.shape[1], weighting)
    return _estimates(partial(_kappa, weights=weights), splits.counts, splits.images[None])[0]


def gwet_ac(splits: Splits, weighting: Weighting | None = None) -> Estimate:
    """Gwet (2008): AC1, or AC2 when weighted. Its chance term falls with prevalence, so it suits rare criteria."""
    levels = splits.counts.shape[1]
    if levels < 2:
        return Estimate.undefined(ONE_LEVEL, splits.shared)
    formula = partial(_kappa, weights=agreement_weights(levels, weighting), gwet=True)
    return _estimates(formula, splits.counts, splits.images[None])[0]


def krippendorff_alpha(splits: Splits, ordinal: bool = False) -> Estimate:
    """Krippendorff (2004): 1 − observed / expected disagreement. The ordinal distance is that of mid-ranks, squared."""
    paired = splits.counts.sum(axis=1) >= 2
    counts, images = splits.counts[paired], splits.images[paired]
    weights = np.eye(counts.shape[1])
    if ordinal and len(counts):
        totals = images @ counts
        ranks = totals.cumsum() - totals / 2
        weights = 1 - (np.subtract.outer(ranks, ranks) / totals.sum()) ** 2
    return _estimates(partial(_alpha, weights=weights), counts, images[None])[0]


def percent_agreement(splits: Splits) -> Estimate:
    """The share of pairs of raters who agree, averaged over images, from 0 to 1."""
    paired = splits.counts.sum(axis=1) >= 2
    if not paired.any():
        return Estimate.undefined(NO_OVERLAP)
    counts = splits.counts[paired]
    agreement = _observed(counts, np.eye(counts.shape[1]))
    return _mean_share(agreement, splits.images[paired])


def specific_agreement(splits: Splits, level: int) -> Estimate:
    """The chance that a second rater gives this answer when one has (Cicchetti and Feinstein 1990).

    For a binary question these are positive and negative agreement. n counts the images that got the answer.
    """
    given, others = splits.counts[:, level], splits.counts.sum(axis=1) - 1
    n = int(splits.images @ (given * others > 0))
    if n == 0:
        return Estimate.undefined(
            gettext_noop("No rater gave this answer on a shared image.") if splits.shared else NO_OVERLAP
        )
    panel = float(np.average(others, weights=splits.images * (others > 0))) + 1

    def with_image(votes: float, images: float) -> tuple[float, float]:
        more = np.append(given, votes)
        return _ratio(more * (more - 1), more * np.append(others, panel - 1), np.append(splits.images, images))

    (low, low_se), (high, high_se) = with_image(panel / 2, ADDED_DISAGREEING), with_image(panel, ADDED_AGREEING / 2)
    return coefficient(*with_image(0, 0), low - Z * low_se, high + Z * high_se, n, floor=0.0)


def prevalence(splits: Splits, level: int) -> Estimate:
    """The share of an image's answers that are this one, averaged over images."""
    if not len(splits.images):
        return Estimate.undefined(gettext_noop("No rater has answered this question."))
    return _mean_share(splits.counts[:, level] / splits.counts.sum(axis=1), splits.images)


def fleiss_of_samples(counts: Floats, samples: Floats, panel: float) -> list[Estimate]:
    """Fleiss' kappa for each row of `samples`. The images that the intervals add have `panel` votes."""
    return _estimates(partial(_kappa, weights=np.eye(counts.shape[1])), counts, samples, panel)


def _estimates(
    formula: Callable[[Floats, Floats], Fit], counts: Floats, samples: Floats, panel: float | None = None
) -> list[Estimate]:
    """A coefficient for each row of `samples`, which counts the images with each split."""
    raters = counts.sum(axis=1)
    shared = samples @ (raters >= 2)
    if not shared.any():
        return [Estimate.undefined(NO_OVERLAP)] * len(samples)
    panel = panel or float(np.average(raters, weights=samples.sum(axis=0) * (raters >= 2)))
    limits = []
    with np.errstate(divide="ignore", invalid="ignore"):
        fit = formula(counts, samples)
        for side, (added_counts, added) in zip((-Z, Z), _imaginary(counts.shape[1], panel), strict=True):
            padded = formula(np.vstack([counts, added_counts]), np.hstack([samples, np.tile(added, (len(samples), 1))]))
            limits.append(padded.value + side * padded.interval_se)
    rows = np.column_stack([fit.value, fit.se, *limits, shared]).tolist()
    return [
        coefficient(value, se, low, high, int(n))
        if n and np.isfinite(value)
        else Estimate.undefined(NO_VARIATION if n else NO_OVERLAP, int(n))
        for value, se, low, high, n in rows
    ]


def _imaginary(levels: int, panel: float) -> list[tuple[Floats, Floats]]:
    """The splits and numbers of the images added for the lower limit, and for the upper, with the usual panel."""
    unanimous = panel * np.eye(levels)
    first, second = np.triu_indices(levels, 1)
    return [
        ((unanimous[first] + unanimous[second]) / 2, np.full(len(first), ADDED_DISAGREEING / max(len(first), 1))),
        (unanimous, np.full(levels, ADDED_AGREEING / levels)),
    ]


def _observed(counts: Floats, weights: Floats) -> Floats:
    """Each split's mean credit over its pairs of raters, and 0 where it has no pair."""
    raters = counts.sum(axis=1)
    return (counts * (counts @ weights - 1)).sum(axis=1) / np.maximum(raters * (raters - 1), 1)


def _kappa(counts: Floats, samples: Floats, weights: Floats, gwet: bool = False) -> Fit:
    raters, levels = counts.sum(axis=1), counts.shape[1]
    paired, agreement = raters >= 2, _observed(counts, weights)
    shares = counts / np.maximum(raters, 1)[:, None]
    samples = samples * (raters >= 1)
    n, shared = samples.sum(axis=1, keepdims=True), samples @ paired[:, None]
    observed, pooled = samples @ agreement[:, None] / shared, samples @ shares / n
    by_level = (1 - pooled) * weights.sum() / (levels * (levels - 1)) if gwet else pooled @ weights
    chance = (pooled * by_level).sum(axis=1, keepdims=True)
    room = np.where(chance < CERTAIN, 1 - chance, np.nan)
    value = (observed - chance) / room
    influence = (n / shared * paired * (agreement - observed) - 2 * (1 - value) * (by_level @ shares.T - chance)) / room
    # Gwet's standard error also counts the chance of an image being read twice, which says nothing about agreement.
    published = influence + value * (n / shared * paired - 1)
    return Fit(value[:, 0], _standard_error(published, samples), _standard_error(influence, samples))


def _alpha(counts: Floats, samples: Floats, weights: Floats) -> Fit:
    raters = counts.sum(axis=1)
    agreement, answers = _observed(counts, weights), samples @ raters[:, None]
    observed, pooled = samples @ (raters * agreement)[:, None] / answers, samples @ counts / answers
    by_level = pooled @ weights
    chance = (pooled * by_level).sum(axis=1, keepdims=True)
    room = np.where(chance < CERTAIN, 1 - chance, np.nan)
    disagreement = (1 - observed) / room
    influence = raters * (agreement - observed) - 2 * disagreement * (by_level @ counts.T - chance * raters)
    se = _standard_error(influence / room * samples.sum(axis=1, keepdims=True) / answers, samples)
    return Fit((1 - disagreement * (1 - 1 / answers))[:, 0], se, se)


def _standard_error(influence: Floats, samples: Floats) -> Floats:
    n = samples.sum(axis=1)
    return np.sqrt((samples * influence**2).sum(axis=1) / (n * (n - 1)))


def _ratio(part: Floats, whole: Floats, images: Floats) -> tuple[float, float]:
    """A ratio of sums over images, and its standard error."""
    total, n = float(images @ whole), float(images.sum())
    value = min(float(images @ part) / total, 1.0)
    return value, (float(images @ (part - value * whole) ** 2) * n / max(n - 1, 1)) ** 0.5 / total


def _mean_share(shares: Floats, images: Floats) -> Estimate:
    """With Wilson's interval, at the sample size that the standard error implies."""
    (value, se), n = _ratio(shares, np.ones(len(shares)), images), int(images.sum())
    effective = value * (1 - value) / se**2 if se > 1e-12 else n
    return coefficient(value, se, *score_interval(value, effective), n, floor=0.0)
