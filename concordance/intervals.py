"""An estimate with its uncertainty, and the interval for a proportion."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.report.language import gettext_noop

Z = 1.959963984540054  # the normal quantile of a 95% interval

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    """A value with its standard error, 95% interval and number of images. `reason` says why any of them is None."""

    value: float | None
    se: float | None
    ci: tuple[float, float] | None
    n: int
    reason: str | None = None

    @classmethod
    def undefined(cls, reason: str, n: int = 0) -> "Estimate":
        return cls(None, None, None, n, reason)

    def to_dict(self) -> dict[str, Any]:
        ci = None if self.ci is None else list(self.ci)
        return {"value": self.value, "se": self.se, "ci": ci, "n": self.n, "reason": self.reason}


def wilson(successes: float, n: int, reason: str = gettext_noop("There are no images to count.")) -> Estimate:
    """A proportion with the score interval of Wilson (1927).

    Args:
        successes: From 0 to `n`.
        n: The number of trials.
        reason: Why the estimate is undefined, if `n` is 0.

    Returns:
        The proportion, its standard error and its 95% interval.
    """
    successes, n = float(successes), int(n)
    if not 0 <= successes <= n:
        raise InputError(f"{successes:g} out of {n} is not a proportion.")
    if n == 0:
        return Estimate.undefined(reason)
    share = successes / n
    return Estimate(share, math.sqrt(share * (1 - share) / n), score_interval(share, n), n)


def score_interval(share: float, n: float) -> tuple[float, float]:
    centre = (share * n + Z**2 / 2) / (n + Z**2)
    reach = Z * math.sqrt(n * share * (1 - share) + Z**2 / 4) / (n + Z**2)
    return (centre - reach if share > 0 else 0.0, centre + reach if share < 1 else 1.0)


def coefficient(value: float, se: float, low: float, high: float, n: int, floor: float = -1.0) -> Estimate:
    """A coefficient of at most 1, whose interval is cut to its range and always holds it."""
    if n < 2:
        return Estimate(value, None, None, n, gettext_noop("One image gives no standard error or interval."))
    return Estimate(value, se, (min(max(low, floor), value), max(min(high, 1.0), value)), n)
