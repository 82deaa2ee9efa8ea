"""One reader's figure, and how it changes when each case is left out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from concordance.intervals import Floats
from concordance.labels import Indices
from concordance.readers.ratings import Measure, Reads

LEAST_OF_A_CLASS = 2  # with one left out, another must remain


@dataclass(frozen=True, eq=False)
class Jackknifed:
    """`change` is the figure without each `image`, less its `value`. An image that is listed twice has the sum."""

    value: float
    image: Indices
    change: Floats

    def plus(self, other: "Jackknifed", own_weight: float, other_weight: float) -> "Jackknifed":
        return Jackknifed(
            own_weight * self.value + other_weight * other.value,
            np.concatenate([self.image, other.image]),
            np.concatenate([own_weight * self.change, other_weight * other.change]),
        )


def jackknifed(measure: Measure, reads: Reads, truth: NDArray[np.int8]) -> Jackknifed | None:
    """None if there are too few cases of a class that the measure needs.

    Sensitivity lists only the positive images, and specificity the negative ones.
    """
    positive = truth[reads.image] == 1
    if measure == "sensitivity":
        return _mean(reads.image[positive], reads.called[positive].astype(float))
    if measure == "specificity":
        return _mean(reads.image[~positive], (~reads.called[~positive]).astype(float))
    if min(positive.sum(), (~positive).sum()) < LEAST_OF_A_CLASS:
        return None
    # Balanced accuracy is the area under the curve that has a single point.
    score = reads.score if measure == "auc" else reads.called.astype(float)
    placement = np.empty(len(score))
    placement[positive] = _share_below(score[positive], score[~positive])
    placement[~positive] = 1 - _share_below(score[~positive], score[positive])
    value = float(placement[positive].mean())
    others = np.where(positive, positive.sum(), (~positive).sum()) - 1
    return Jackknifed(value, reads.image, (value - placement) / others)


def _mean(image: Indices, values: Floats) -> Jackknifed | None:
    if len(values) < LEAST_OF_A_CLASS:
        return None
    return Jackknifed(float(values.mean()), image, (values.mean() - values) / (len(values) - 1))


def _share_below(values: Floats, others: Floats) -> Floats:
    """Ties count half."""
    ranked = np.sort(others)
    return (ranked.searchsorted(values, "left") + ranked.searchsorted(values, "right")) / (2 * len(ranked))
