"""How well probabilities match a test truth. Images whose truth is unknown are left out by the caller."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from concordance.clusters import clustered_share
from concordance.intervals import Estimate, Z, score_interval
from concordance.learning.results import CalibrationBin, Evaluation
from concordance.report.language import gettext_noop

CALIBRATION_BINS = 5
ROC_POINTS = 200
ONE_CLASS = gettext_noop("The test truth does not have both positives and negatives.")
TOO_FEW = gettext_noop("An interval needs two positives and two negatives, from different lesions or patients.")
NO_SPREAD = gettext_noop("Every image shows the same difference, so there is no spread to give an interval.")

Floats = NDArray[np.floating]


def auc(scores: Floats, truth: Floats, groups: Sequence[str]) -> Estimate:
    """The chance that a positive outscores a negative, ties counting half, with an interval on the logit scale.

    The standard error is DeLong's (1988), in Obuchowski's (1997) form for images that share a lesion or patient.
    """
    if len(set(truth)) < 2:
        return Estimate.undefined(ONE_CLASS, len(truth))
    value, influence = _influence(scores, truth)
    se = _clustered_se(influence, truth, groups)
    if se is None:
        return Estimate(value, None, None, len(truth), TOO_FEW)
    if se < 1e-12:
        # Perfect separation has no spread to measure. Count each lesion of the rarer class as one trial instead.
        return Estimate(value, None, score_interval(value, min(group_counts(truth, groups))), len(truth))
    reach = Z * se / (value * (1 - value))
    return Estimate(value, se, (float(expit(logit(value) - reach)), float(expit(logit(value) + reach))), len(truth))


def auc_gain(first: Floats, second: Floats, truth: Floats, groups: Sequence[str]) -> Estimate:
    """The second AUC minus the first, paired on the same images."""
    if len(set(truth)) < 2:
        return Estimate.undefined(ONE_CLASS, len(truth))
    (before, influence_before), (after, influence_after) = _influence(first, truth), _influence(second, truth)
    gain, se = after - before, _clustered_se(influence_after - influence_before, truth, groups)
    if se is None or se < 1e-12:
        return Estimate(gain, None, None, len(truth), TOO_FEW if se is None else NO_SPREAD)
    return Estimate(gain, se, (max(gain - Z * se, -1), min(gain + Z * se, 1)), len(truth))


def _influence(scores: Floats, truth: Floats) -> tuple[float, Floats]:
    """The AUC, and each image's share of its sampling error."""
    positive = truth == 1

    def share_below(values: Floats, others: Floats) -> Floats:
        ranked = np.sort(others)
        return (ranked.searchsorted(values, "left") + ranked.searchsorted(values, "right")) / (2 * len(ranked))

    placements = np.empty(len(scores))
    placements[positive] = share_below(scores[positive], scores[~positive])
    placements[~positive] = 1 - share_below(scores[~positive], scores[positive])
    value = float(placements[positive].mean())
    return value, (placements - value) / np.where(positive, positive.sum(), (~positive).sum())


def group_counts(truth: Floats, groups: Sequence[str]) -> list[int]:
    """How many lesions or patients have a positive image, and how many a negative one."""
    return [len(set(np.array(groups)[truth == answer])) for answer in (1, 0)]


def _clustered_se(influence: Floats, truth: Floats, groups: Sequence[str]) -> float | None:
    with_yes, with_no = group_counts(truth, groups)
    if min(with_yes, with_no) < 2:
        return None
    names, group = np.unique(groups, return_inverse=True)
    yes, no = (np.bincount(group, influence * (truth == answer)) for answer in (1, 0))
    terms = ((with_yes, yes @ yes), (with_no, no @ no), (len(names), 2 * yes @ no))
    return math.sqrt(max(sum(count / (count - 1) * total for count, total in terms), 0))


def roc_curve(scores: Floats, truth: Floats) -> list[list[float]]:
    """[1 − specificity, sensitivity] at each distinct score, thinned to what a plot can show."""
    if len(set(truth)) < 2:
        return []
    cuts = np.append(np.inf, np.unique(scores)[::-1])
    cuts = cuts[np.unique(np.linspace(0, len(cuts) - 1, ROC_POINTS).round().astype(int))]
    classes = (np.sort(scores[truth == answer]) for answer in (0, 1))
    return np.column_stack([1 - ranked.searchsorted(cuts) / len(ranked) for ranked in classes]).round(4).tolist()


def calibration(probabilities: Floats, truth: Floats, groups: Sequence[str]) -> list[CalibrationBin]:
    """In each fifth of the probability scale, what was predicted on average and how often it came true."""
    bins = np.minimum((probabilities * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return [
        CalibrationBin(
            predicted=float(probabilities[bins == number].mean()),
            observed=clustered_share(truth[bins == number] == 1, np.array(groups)[bins == number]),
        )
        for number in np.unique(bins)
    ]


def evaluate(probabilities: Floats, threshold: float, truth: Floats, groups: Sequence[str]) -> Evaluation:
    called, positive, group = probabilities >= threshold, truth == 1, np.array(groups)
    return Evaluation(
        auc=auc(probabilities, truth, groups),
        sensitivity=clustered_share(
            called[positive], group[positive], gettext_noop("The test truth has no positives.")
        ),
        specificity=clustered_share(
            ~called[~positive], group[~positive], gettext_noop("The test truth has no negatives.")
        ),
        accuracy=clustered_share(called == positive, group),
        brier=float(np.mean((probabilities - truth) ** 2)) if len(truth) else None,
        roc=roc_curve(probabilities, truth),
        calibration=calibration(probabilities, truth, groups),
    )
