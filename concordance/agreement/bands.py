"""The one rule for which word a kappa deserves."""

from concordance.intervals import Estimate

LOW_KAPPA = 0.40
MIN_IMAGES = 20  # below this, no sentence draws a conclusion
WIDEST_INTERVAL = 0.6  # three bands

_BANDS = ((0.8, "almost perfect"), (0.6, "substantial"), (0.4, "moderate"), (0.2, "fair"), (0.0, "slight"))
EDGES = (1.0, *(bound for bound, _ in _BANDS))


def band(kappa: float | None) -> str | None:
    """The word of Landis and Koch (1977) for a kappa."""
    if kappa is None:
        return None
    return next((word for bound, word in _BANDS if round(kappa, 9) > bound), "no")


def is_low(kappa: float | None) -> bool:
    """Rounded, since a kappa of exactly 0.4 can come out as 0.3999…"""
    return kappa is not None and round(kappa, 9) < LOW_KAPPA


def is_conclusive(kappa: Estimate) -> bool:
    """Whether it rests on enough to deserve a word. Many images are not enough if only one has the rare answer."""
    return kappa.n >= MIN_IMAGES and kappa.ci is not None and kappa.ci[1] - kappa.ci[0] <= WIDEST_INTERVAL
