"""The power to find a difference in AUC between two rounds, by Hillis, Obuchowski and Berbaum (2011)."""

from scipy.special import fdtri, ncfdtr

from concordance.readers.obuchowski_rockette import Variances, satterthwaite

SURELY_FOUND = 1e4  # a noncentrality far past any critical value, where SciPy's series gives up


def power(images: int, raters: int, *, effect: float, pilot: Variances, alpha: float) -> float:
    """Readers and cases are both random, and the share of positive cases is the pilot's."""
    scale, shared = pilot.cases / images, max(pilot.cov2 - pilot.cov3, 0)
    interaction = pilot.interaction + scale * max(pilot.error - pilot.cov1 - shared, 0)
    spread = interaction + scale * raters * shared
    df = satterthwaite(spread, interaction**2 / (raters - 1))
    noncentrality = min(raters * effect**2 / (2 * spread), SURELY_FOUND)
    missed = float(ncfdtr(1, df, noncentrality, fdtri(1, df, 1 - alpha)))
    return 1 - missed if missed >= 0 else 1.0  # NaN comes only far out in the tail
