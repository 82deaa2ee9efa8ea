"""The intraclass correlation of single measurements, for absolute agreement: Shrout and Fleiss (1979).

ICC(2,1) is used wherever the design can tell the raters' own bias from chance error, and ICC(1,1) elsewhere. Mean
squares come from fitting constants (Henderson's method 3), which are the paper's when everyone reads everything.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve
from scipy.special import fdtri

from concordance.intervals import Estimate, Floats
from concordance.report.language import gettext_noop
from concordance.votes import Positions

Form = Literal["ICC(1,1)", "ICC(2,1)"]

TOO_FEW = gettext_noop("Fewer than two images have two answers each.")
CONSTANT = gettext_noop("Every answer is the same number, so there is no variation to agree on.")
NO_ERROR = gettext_noop("The answers on each image are identical, which gives no interval.")
ALIKE = gettext_noop("The images do not differ in their mean answer, which gives no interval.")
NO_SPREAD = gettext_noop("The images do not differ in their mean answer, and are too few to give an ICC.")
BELOW_RANGE = gettext_noop(
    "The images differ far less than the answers on each one do, and are too few to give an ICC."
)
ROUNDING = 1e-14  # a share of the total sum of squares under which one counts as zero


@dataclass(frozen=True)
class Icc:
    estimate: Estimate
    form: Form | None = None


class _MeanSquare(NamedTuple):
    value: float
    df: int


def icc(image: np.ndarray, rater: np.ndarray | None, values: Floats) -> Icc:
    """Estimate the ICC from the images that have two or more answers.

    Args:
        image: The number of each answer's image.
        rater: The number of each answer's rater, who answers an image at most once. None if they are not known.
        values: The answers.

    Returns:
        The form, and its value with a 95% interval. `n` counts the images, and there is no standard error.
    """
    shared = np.bincount(image)[image] >= 2
    image, values = np.unique(image[shared], return_inverse=True)[1], values[shared]
    sizes = np.bincount(image)
    if len(sizes) < 2:
        return Icc(Estimate.undefined(TOO_FEW, len(sizes)))
    if values.min() == values.max():
        return Icc(Estimate.undefined(CONSTANT, len(sizes)))
    values = values - values.mean()
    values /= np.sqrt(values @ values)  # the total sum of squares is now 1
    within = values - (np.bincount(image, values) / sizes)[image]
    if rater is not None:
        two_way = _two_way(image, np.unique(rater[shared], return_inverse=True)[1], values, within)
        if two_way is not None:
            return Icc(two_way, "ICC(2,1)")
    return Icc(_one_way(sizes, within), "ICC(1,1)")


def _mean_square(squares: float | Floats, df: int) -> _MeanSquare:
    return _MeanSquare(float(squares) / df if squares > ROUNDING else 0.0, df)


def _one_way(sizes: Positions, within: Floats) -> Estimate:
    n, total = len(sizes), int(sizes.sum())
    images, error = _mean_square(1 - within @ within, n - 1), _mean_square(within @ within, total - n)
    k = (total - int(sizes @ sizes) / total) / (n - 1)
    return _estimate(images, error.value, (k - 1) * error.value, error.df, n)


def _two_way(image: Positions, rater: Positions, values: Floats, within: Floats) -> Estimate | None:
    """None where raters share too few images to leave as many degrees of freedom for error as they take."""
    read = sparse.csr_array((np.ones(len(image)), (image, rater)))
    (n, raters), total, load = read.shape, len(image), np.bincount(rater)
    overlap = read.T @ sparse.diags_array(1 / np.bincount(image)) @ read
    panels, panel = connected_components(overlap, directed=False)
    raters_df, error_df = raters - panels, total - n - (raters - panels)
    if error_df < raters_df or n == panels:
        return None

    # Each rater's bias, relative to the first of the panel that they are linked to by shared images.
    free = np.setdiff1d(np.arange(raters), np.unique(panel, return_index=True)[1])
    equations = sparse.csc_array(sparse.diags_array(load.astype(float)) - overlap)
    bias = np.zeros(raters)
    bias[free] = spsolve(equations[free][:, free], np.bincount(rater, within)[free])
    residuals = within - bias[rater] + (read @ bias / np.bincount(image))[image]
    own = values - (np.bincount(rater, values) / load)[rater]

    unexplained = float(residuals @ residuals)
    error = _mean_square(unexplained, error_df)
    judges = _mean_square(within @ within - unexplained, raters_df)
    images = _mean_square(own @ own - unexplained, n - panels)
    k, per_rater = (total - raters) / images.df, (total - n) / judges.df  # the paper's k and n
    rest = (k - 1) * error.value + k * (judges.value - error.value) / per_rater
    if images.value + rest <= ROUNDING / total:
        return Estimate.undefined(NO_SPREAD, n)

    # Satterthwaite's degrees of freedom, for which a negative estimate counts as zero.
    rho = max((images.value - error.value) / (images.value + rest), 0.0)
    parts = k * rho * judges.value, (per_rater * (1 + (k - 1) * rho) - k * rho) * error.value
    df = sum(parts) ** 2 / (parts[0] ** 2 / judges.df + parts[1] ** 2 / error.df) if any(parts) else error.df
    return _estimate(images, error.value, rest, df, n)


def _estimate(images: _MeanSquare, error: float, rest: float, df: float, n: int) -> Estimate:
    """Both forms are (B - error) / (B + rest), and each limit is that with B divided by a quantile of F."""

    def ratio(between: float) -> float:
        return (between - error) / (between + rest)

    value = ratio(images.value)
    if value < -1 - 1e-9:
        return Estimate.undefined(BELOW_RANGE, n)
    if not error and not rest:
        return Estimate(1.0, None, None, n, NO_ERROR)
    if not images.value:
        return Estimate(value, None, None, n, ALIKE)
    low, high = (ratio(images.value / float(fdtri(images.df, df, tail))) for tail in (0.975, 0.025))
    return Estimate(value, None, (min(max(low, -1.0), value), max(high, value)), n)
