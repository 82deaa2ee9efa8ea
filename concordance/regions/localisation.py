"""How well a model's heat maps fall inside the consensus masks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from concordance.intervals import Estimate, Floats
from concordance.regions.agreement import mean_over_images
from concordance.regions.masks import Mask


class Pointing(NamedTuple):
    """On one image: the share of the heat inside the mask, of the hottest cell, and of the frame."""

    heat: float
    peak: float
    chance: float


@dataclass(frozen=True)
class Localisation:
    """Means of `Pointing` over images. `gain` is the heat inside, less chance."""

    heat_inside: Estimate
    peak_inside: Estimate
    chance: Estimate
    gain: Estimate


def pointing(heat: Floats, mask: Mask) -> Pointing:
    """`heat` is a grid over the whole picture. A map with no heat points everywhere alike."""
    weights = heat if heat.any() else np.ones_like(heat)
    covered = mask.coverage(*heat.shape)
    inside = float((weights * covered).sum() / weights.sum())
    return Pointing(inside, float(covered[weights == weights.max()].mean()), mask.area / mask.pixels)


def localisation(found: Sequence[tuple[str, Pointing]]) -> Localisation:
    """Each is given with its lesion or patient, which the intervals resample."""
    return Localisation(
        heat_inside=mean_over_images([(group, each.heat) for group, each in found]),
        peak_inside=mean_over_images([(group, each.peak) for group, each in found]),
        chance=mean_over_images([(group, each.chance) for group, each in found]),
        gain=mean_over_images([(group, each.heat - each.chance) for group, each in found], floor=-1),
    )
