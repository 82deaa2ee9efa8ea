"""Images for the kappa of a yes-or-no question, by the goodness-of-fit method of Donner and Eliasziw (1992).

For more than two raters it follows Altaye, Donner and Klar (2001), as Rotondi's kappaSize does.
"""

import numpy as np
from scipy.special import chdtri, chndtr, comb

from concordance.intervals import Floats


def _chances(kappa: float, prevalence: float, raters: int) -> Floats:
    """Of each number of raters saying yes, when all pairs have the same correlation."""
    yes = np.arange(raters + 1)
    chances = (1 - kappa) * comb(raters, yes) * prevalence**yes * (1 - prevalence) ** (raters - yes)
    chances[[0, -1]] += kappa * np.array([1 - prevalence, prevalence])
    return chances


def _misfit(true: float, supposed: float, prevalence: float, raters: int) -> float:
    """What each image adds to the chi-square against the `supposed` kappa."""
    seen, expected = (_chances(kappa, prevalence, raters) for kappa in (true, supposed))
    return float(((seen - expected) ** 2 / expected).sum())


def power(images: int, raters: int, *, kappa: float, null: float, prevalence: float, alpha: float) -> float:
    """The chance of telling a true `kappa` from `null`, by a two-sided test."""
    return 1 - float(chndtr(chdtri(1, alpha), 1, images * _misfit(kappa, null, prevalence, raters)))


def excludes(images: int, raters: int, *, kappa: float, limit: float, prevalence: float, alpha: float) -> bool:
    """Whether the expected interval around `kappa` ends at or before `limit`."""
    return images * _misfit(kappa, limit, prevalence, raters) >= chdtri(1, alpha)


def expected_limit(images: int, raters: int, *, kappa: float, toward: float, prevalence: float, alpha: float) -> float:
    """Where that interval ends, on the way from `kappa` to `toward`."""
    inside, outside = kappa, toward
    for _halving in range(30):
        middle = (inside + outside) / 2
        if excludes(images, raters, kappa=kappa, limit=middle, prevalence=prevalence, alpha=alpha):
            outside = middle
        else:
            inside = middle
    return outside
