"""Statistics for images that share a lesion or patient. With a group for each image, they are the usual ones."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from concordance.intervals import Estimate, score_interval, wilson
from concordance.report.language import gettext_noop

Groups = Sequence[Hashable] | np.ndarray


def numbered(groups: Groups) -> NDArray[np.intp]:
    return np.unique(np.asarray(groups), return_inverse=True)[1]


def clustered_share(
    hits: NDArray[np.bool_], groups: Groups, reason: str = gettext_noop("There are no images to count.")
) -> Estimate:
    """A proportion with Wilson's interval on the effective number of images (Rao and Scott 1992).

    The design effect is the ratio of the cluster-robust variance to the binomial one. It is kept from 1 up to what
    identical images in each group would give, which also stands in where there is no spread to measure.
    """
    n, group = len(hits), numbered(groups)
    sizes = np.bincount(group)
    if len(sizes) == n:
        return wilson(int(hits.sum()), n, reason)
    share = float(hits.mean())
    effect = float(sizes @ sizes) / n
    if 0 < share < 1 and len(sizes) > 1:
        residuals = np.bincount(group, hits - share)
        measured = float(residuals @ residuals) * len(sizes) / (len(sizes) - 1) / (n * share * (1 - share))
        effect = min(max(measured * (n - 1) / n, 1), effect)
    return Estimate(share, math.sqrt(effect * share * (1 - share) / n), score_interval(share, n / effect), n)


def sign_flip_p(net: NDArray[np.int64]) -> float:
    """The exact two-sided chance of so large a sum, if each group's `net` count were as likely to have either sign."""
    lesser = int(min(net[net > 0].sum(), -net[net < 0].sum()))
    chances = np.ones(1)  # of each total up to `lesser`, over the groups that fall on one side
    for size, count in zip(*np.unique(np.abs(net[net != 0]), return_counts=True), strict=True):
        falling = np.arange(min(count, lesser // size) + 1)
        totals = np.zeros(size * falling[-1] + 1)
        totals[::size] = np.diff(bdtr(falling, int(count), 0.5), prepend=0)
        chances = np.convolve(chances, totals)[: lesser + 1]
    return min(1.0, 2 * float(chances.sum()))
