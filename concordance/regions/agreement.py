"""Agreement on where features lie, over a study. Every interval resamples images."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from concordance.intervals import Estimate
from concordance.regions.overlay import Overlap, Pair
from concordance.report.language import gettext_noop
from concordance.report.titled import Titled
from concordance.tables.names import natural_key

RESAMPLES = 2000
LEAST_IMAGES = 5  # for an interval
MOST_RESAMPLED = 500  # images; beyond it the bootstrap's own limit, a normal interval, is as good
MOST_PAIRS = 100  # of raters, for each question: those who share the most images

NO_PAIR = gettext_noop("No two raters marked it on the same image.")
TOO_FEW = gettext_noop("There are too few images for an interval.")


class Located(NamedTuple):
    """One feature on one image."""

    image: str
    question: str
    overlap: Overlap

    def to_dict(self) -> dict[str, Any]:
        return {
            "image": self.image,
            "question": self.question,
            "raters": len(self.overlap.raters),
            "pairs": len(self.overlap.shared),
            "mean_dice": self.overlap.mean_dice,
            "majority_pixels": self.overlap.majority_pixels,
            "staple_pixels": self.overlap.staple_pixels,
        }


@dataclass(frozen=True)
class Likeness:
    """Means over `pairs` of marks. An estimate's `n` counts images."""

    pairs: int
    dice: Estimate
    iou: Estimate
    chance_corrected: Estimate


@dataclass(frozen=True)
class RaterPair:
    raters: tuple[str, ...]
    likeness: Likeness


@dataclass(frozen=True)
class QuestionRegions(Likeness, Titled):
    """`images` were marked by anyone. The median area of STAPLE's mask is `staple_to_majority` times the majority's."""

    label: str
    images: int
    staple_images: int
    staple_to_majority: float | None
    sensitivity: Mapping[str, Estimate]
    rater_pairs: list[RaterPair]
    rater_pairs_left_out: int


@dataclass(frozen=True)
class RegionAgreement:
    questions: Mapping[str, QuestionRegions]
    overall: Likeness


def region_agreement(located: Sequence[Located], labels: Mapping[str, str]) -> RegionAgreement:
    """`labels` has the name of each question, by its key. The same marks give the same figures in any order."""
    by_question = defaultdict(list)
    for each in located:
        by_question[each.question].append(each)
    return RegionAgreement(
        questions={key: _question(label, by_question[key]) for key, label in labels.items()},
        overall=_likeness((each.image, pair) for each in located for pair in each.overlap.pairs()),
    )


def _question(label: str, located: Sequence[Located]) -> QuestionRegions:
    pairs = [(each.image, pair) for each in located for pair in each.overlap.pairs()]
    by_raters, by_rater = defaultdict(list), defaultdict(list)
    for image, pair in pairs:
        by_raters[tuple(sorted(pair[:2], key=natural_key))].append((image, pair))
    for image, _question, overlap in located:
        for rater, sensitivity in zip(overlap.raters, overlap.sensitivity, strict=False):
            by_rater[rater].append((image, sensitivity))
    busiest = sorted(by_raters, key=lambda raters: (-len(by_raters[raters]), *map(natural_key, raters)))
    stapled = [each.overlap for each in located if each.overlap.staple_pixels is not None]
    ratios = [(each.staple_pixels or 0) / each.majority_pixels for each in stapled if each.majority_pixels]
    return QuestionRegions(
        **vars(_likeness(pairs)),
        label=label,
        images=len(located),
        staple_images=len(stapled),
        staple_to_majority=float(np.median(ratios)) if ratios else None,
        sensitivity={rater: mean_over_images(by_rater[rater]) for rater in sorted(by_rater, key=natural_key)},
        rater_pairs=[RaterPair(raters, _likeness(by_raters[raters])) for raters in busiest[:MOST_PAIRS]],
        rater_pairs_left_out=len(busiest[MOST_PAIRS:]),
    )


def _likeness(pairs: Iterable[tuple[str, Pair]]) -> Likeness:
    found = list(pairs)
    return Likeness(
        pairs=len(found),
        dice=mean_over_images([(image, pair.dice) for image, pair in found]),
        iou=mean_over_images([(image, pair.iou) for image, pair in found]),
        chance_corrected=mean_over_images(
            [(image, pair.corrected) for image, pair in found if pair.corrected is not None], floor=-1
        ),
    )


def mean_over_images(values: Sequence[tuple[str, float]], *, floor: float = 0, reason: str = NO_PAIR) -> Estimate:
    """The mean of all the values, each given with its image. None is above 1.

    The interval is the expanded percentile bootstrap (Hesterberg 2015), which widens the plain one for few images.
    """
    by_image = defaultdict(list)
    for image, value in values:
        by_image[image].append(value)
    if not by_image:
        return Estimate.undefined(reason)
    totals, counts = np.array(sorted((round(sum(sorted(own)), 12), len(own)) for own in by_image.values())).T
    images, mean = len(totals), float(totals.sum() / counts.sum())
    if images < LEAST_IMAGES:
        return Estimate(mean, None, None, images, TOO_FEW)
    reach = stdtrit(images - 1, 0.975) * np.sqrt(images / (images - 1))
    if images > MOST_RESAMPLED:
        se = float(np.sqrt(((totals - mean * counts) ** 2).sum()) / counts.sum())
        return Estimate(mean, se, (max(floor, mean - reach * se), min(1.0, mean + reach * se)), images)
    drawn = np.random.default_rng(0).integers(images, size=(RESAMPLES, images))
    means = totals[drawn].sum(axis=1) / counts[drawn].sum(axis=1)
    low, high = np.quantile(means, ndtr([-reach, reach])).tolist()
    return Estimate(mean, float(means.std()), (min(low, mean), max(high, mean)), images)
