"""Summaries of posterior draws that need only NumPy."""

import numpy as np

from concordance.intervals import Floats

HDI_PROBABILITY = 0.94


def hdi(draws: np.ndarray) -> Floats:
    """The narrowest interval that holds 94% of the draws along the first axis, with (low, high) on the last."""
    ordered = np.sort(draws, axis=0)
    span = int(HDI_PROBABILITY * len(ordered))
    low = np.argmin(ordered[span:] - ordered[: len(ordered) - span], axis=0)[None]
    return np.stack([np.take_along_axis(ordered, end, axis=0)[0] for end in (low, low + span)], axis=-1).astype(float)


def smoothed(draws: Floats, points: int = 120) -> tuple[Floats, Floats]:
    """Returns a grid of about so many `points` over the `draws` and zero, and their relative density on it.

    The kernel is Gaussian, with the bandwidth of Silverman's (1986) rule.
    """
    low, high = np.quantile(draws, [0.001, 0.999])
    low, high = min(low, 0), max(high, 0)
    margin = 0.08 * (high - low) + 1e-6
    grid = np.union1d(np.linspace(low - margin, high + margin, points), [0])
    bandwidth = max(1.06 * draws.std() * len(draws) ** -0.2, (grid[-1] - grid[0]) / points)
    return grid, np.exp(-0.5 * ((grid[:, None] - draws) / bandwidth) ** 2).sum(axis=1)
