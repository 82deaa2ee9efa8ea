"""Fleiss' kappa in two sets of readings, such as two rounds or two groups, and the interval of its difference."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from concordance.agreement.coefficients import fleiss_kappa, percent_agreement
from concordance.agreement.stances import Splits
from concordance.intervals import Estimate, Floats
from concordance.labels import Indices, Labels
from concordance.readers.grouping import Grouping
from concordance.readers.obuchowski_rockette import difference_test, satterthwaite
from concordance.readers.results import Split
from concordance.readers.subgroups import FEW_RATERS, LEAST_RATERS, groups_of
from concordance.report.language import gettext_noop
from concordance.votes import Mask

LEAST_IMAGES = 30
FEW_IMAGES = gettext_noop(
    "One of the two groups has fewer than 30 images with two answers, which is too few for a conclusion."
)
NO_KAPPA = gettext_noop("Kappa cannot be measured on both sides, or hangs on a single image or rater.")


@dataclass(frozen=True, eq=False)
class Ballots:
    """The first readings' answers to one question."""

    image: Indices
    rater: Indices
    answer: Indices
    shape: tuple[int, int]  # images, answers

    @classmethod
    def of(cls, labels: Labels, key: str) -> "Ballots":
        answers = labels.answers[:, labels.protocol.index(key)].astype(np.int32)
        shape = (len(labels.images), len(labels.protocol.question(key).levels))
        return cls(labels.image, labels.rater, answers, shape).only((labels.occasion == 0) & (answers >= 0))

    def only(self, kept: Mask) -> "Ballots":
        return Ballots(self.image[kept], self.rater[kept], self.answer[kept], self.shape)

    @cached_property
    def counts(self) -> Floats:
        cells = self.image.astype(np.int64) * self.shape[1] + self.answer
        return np.bincount(cells, minlength=math.prod(self.shape)).reshape(self.shape).astype(float)

    @cached_property
    def splits(self) -> Splits:
        read = self.counts[self.counts.any(axis=1)]
        counts, images = np.unique(read, axis=0, return_counts=True)
        return Splits(counts, images.astype(float))

    @cached_property
    def kappa(self) -> Estimate:
        return fleiss_kappa(self.splits)

    @property
    def agreement(self) -> Estimate:
        return percent_agreement(self.splits)

    @property
    def disputed(self) -> int:
        return int(((self.counts > 0).sum(axis=1) > 1).sum())

    @cached_property
    def _terms(self) -> Floats:
        return _terms(self.counts)

    def without_each_image(self) -> Floats:
        return _kappa(self._terms.sum(axis=0) - self._terms)

    def without_each_rater(self) -> Floats:
        totals, one_vote = self._terms.sum(axis=0), np.eye(self.shape[1])
        remaining = []
        for rater in np.unique(self.rater):
            own = self.rater == rater
            images = self.image[own]
            remaining.append(
                totals + (_terms(self.counts[images] - one_vote[self.answer[own]]) - self._terms[images]).sum(axis=0)
            )
        return _kappa(np.array(remaining))


def _terms(counts: Floats) -> Floats:
    """By image, what kappa is summed from: whether it has a pair, its agreement, and each answer's share."""
    raters = counts.sum(axis=1, keepdims=True)
    agreement = (counts * (counts - 1)).sum(axis=1, keepdims=True) / np.maximum(raters * (raters - 1), 1)
    return np.hstack([raters >= 2, agreement, counts / np.maximum(raters, 1)])


def _kappa(sums: Floats) -> Floats:
    """Of each row of summed terms. NaN where there is none."""
    with np.errstate(divide="ignore", invalid="ignore"):
        chance = ((sums[:, 2:] / sums[:, 2:].sum(axis=1, keepdims=True)) ** 2).sum(axis=1)
        return np.where(chance < 1 - 1e-12, (sums[:, 1] / sums[:, 0] - chance) / (1 - chance), np.nan)


def _jackknife_variance(values: Floats) -> float:
    return (len(values) - 1) * float(values.var())


def kappa_difference(first: Ballots, second: Ballots, *, other_raters: bool = False) -> Estimate:
    """The first less the second, by the jackknife over images, which they may share.

    With `other_raters` it is also over each side's raters, or it would speak only of these very people.
    """
    if first.kappa.value is None or second.kappa.value is None:
        return Estimate.undefined(NO_KAPPA)
    read = first.counts.any(axis=1) | second.counts.any(axis=1)
    variance = _jackknife_variance((first.without_each_image() - second.without_each_image())[read])
    uncertain = variance**2 / max(read.sum() - 1, 1)
    for side in (first, second) if other_raters else ():
        left_out = side.without_each_rater()
        variance += _jackknife_variance(left_out)
        uncertain += _jackknife_variance(left_out) ** 2 / (len(left_out) - 1)
    value = first.kappa.value - second.kappa.value
    if not math.isfinite(variance):
        return Estimate(value, None, None, int(read.sum()), NO_KAPPA)
    return difference_test(value, variance, satterthwaite(variance, uncertain), int(read.sum())).difference


def agreement_by(labels: Labels, grouping: Grouping, *, of_raters: bool, images: Mask | None = None) -> Iterator[Split]:
    """For each question whose answers are categories. `images` are those that agreement covers, if not all."""
    for question in labels.protocol.categorical if grouping.groups else ():
        every = Ballots.of(labels, question.key)
        every = every if images is None else every.only(images[every.image])
        parts = {
            name: every.only(mask[every.rater if of_raters else every.image]) for name, mask in grouping.groups.items()
        }
        estimates = {name: part.kappa for name, part in parts.items()}
        reasons = {name: _why_small(part, of_raters) for name, part in parts.items()}
        groups = groups_of(grouping, estimates, reasons, partial(_differ, parts, of_raters))
        yield Split("fleiss_kappa", question.key, None, groups)


def _why_small(part: Ballots, of_raters: bool) -> str | None:
    if of_raters and len(np.unique(part.rater)) < LEAST_RATERS:
        return FEW_RATERS
    return FEW_IMAGES if part.splits.shared < LEAST_IMAGES else None


def _differ(parts: dict[str, Ballots], of_raters: bool, name: str, base: str) -> Estimate:
    return kappa_difference(parts[name], parts[base], other_raters=of_raters)


@dataclass(frozen=True)
class Convergence:
    """Agreement on one question in two rounds, on the readings that both have. `gain` is kappa after less before."""

    question: str
    kappa_before: Estimate
    kappa_after: Estimate
    gain: Estimate
    agreement_before: Estimate
    agreement_after: Estimate
    disputed_before: int
    disputed_after: int
    changed: int


def convergence(before: Labels, after: Labels) -> list[Convergence]:
    """Both name the same images and raters."""
    found = []
    for question in before.protocol.categorical:
        sides = [Ballots.of(labels, question.key) for labels in (before, after)]
        pairs = [side.image.astype(np.int64) * len(before.raters) + side.rater for side in sides]
        _shared, *rows = np.intersect1d(pairs[0], pairs[1], return_indices=True)
        early, late = (
            Ballots(side.image[own], side.rater[own], side.answer[own], side.shape)
            for side, own in zip(sides, rows, strict=True)
        )
        figures = (early.kappa, late.kappa, kappa_difference(late, early), early.agreement, late.agreement)
        found.append(
            Convergence(question.key, *figures, early.disputed, late.disputed, int((early.answer != late.answer).sum()))
        )
    return found
