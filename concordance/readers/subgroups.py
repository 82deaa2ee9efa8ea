"""Accuracy in groups of cases or of raters, and how far the groups differ."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from concordance.intervals import Estimate
from concordance.readers.accuracy import NOT_COMPARABLE, figures_of, mean_estimate, paired_figures
from concordance.readers.grouping import Grouping
from concordance.readers.jackknife import Jackknifed
from concordance.readers.obuchowski_rockette import compare, compare_apart
from concordance.readers.ratings import Measure, Ratings
from concordance.readers.results import Group, Split
from concordance.report.language import gettext_noop

LEAST_RATERS = 3
LEAST_OF_A_CLASS = 10  # lesions or patients
FEW_RATERS = gettext_noop("One of the two groups has fewer than 3 raters, which is too few for a conclusion.")
FEW_CASES = gettext_noop(
    "One of the two groups has fewer than 10 positive or 10 negative cases, which is too few for a conclusion."
)

Figures = Mapping[str, Jackknifed]


def accuracy_by(
    ratings: Ratings, grouping: Grouping, measures: Sequence[Measure], raters: Sequence[str] | None = None
) -> Iterator[Split]:
    """In each round, and then each later round's gain. With `raters`, the groups are of those and not of images."""
    parts = {
        name: ratings.among(images=mask) if raters is None else ratings.among(raters=frozenset(compress(raters, mask)))
        for name, mask in grouping.groups.items()
    }
    first, *later = ratings.rounds
    wanted: list[tuple[str, str | None]] = [
        *((name, None) for name in ratings.rounds),
        *((name, first) for name in later),
    ]
    for of, less in wanted if parts else ():
        for measure in measures:
            figures = {name: _figures(part, measure, of, less) for name, part in parts.items()}
            estimates = {name: mean_estimate(ratings, own, -1 if less else 0) for name, own in figures.items()}
            reasons = {name: _why_small(ratings, measure, own, raters is not None) for name, own in figures.items()}
            differ = _differing(ratings, figures, of_raters=raters is not None)
            yield Split(measure, of, less, groups_of(grouping, estimates, reasons, differ))


def groups_of(
    grouping: Grouping,
    estimates: Mapping[str, Estimate],
    why_small: Mapping[str, str | None],
    differ: Callable[[str, str], Estimate],
) -> list[Group]:
    """Each beside the first. A small group keeps its figure, but gets no interval that would invite a conclusion."""
    base, groups = next(iter(grouping.groups)), []
    for name, mask in grouping.groups.items():
        estimate, reason, difference = estimates[name], why_small[name] or why_small[base], None
        if name != base:
            difference = Estimate.undefined(reason) if reason else differ(name, base)
        if why_small[name] and estimate.value is not None:
            estimate = replace(estimate, se=None, ci=None, reason=None)
        groups.append(Group(name, int(mask.sum()), estimate, difference, is_small=bool(why_small[name])))
    return groups


def _figures(part: Ratings, measure: Measure, of: str, less: str | None) -> Figures:
    if less is None:
        return figures_of(part, measure, part.rounds[of])
    paired = paired_figures(part, measure, [part.rounds[of], part.rounds[less]])
    return {rater: later.plus(earlier, 1, -1) for rater, (later, earlier) in paired.items()}


def _why_small(ratings: Ratings, measure: Measure, figures: Figures, of_raters: bool) -> str | None:
    if of_raters and len(figures) < LEAST_RATERS:
        return FEW_RATERS
    images = np.concatenate([np.zeros(0, np.int32), *(figure.image for figure in figures.values())])
    classes = {"sensitivity": [1], "specificity": [0]}.get(measure, [0, 1])
    fewest = min(len(np.unique(ratings.cluster[images[ratings.truth[images] == each]])) for each in classes)
    return FEW_CASES if fewest < LEAST_OF_A_CLASS else None


def _differing(ratings: Ratings, figures: Mapping[str, Figures], *, of_raters: bool) -> Callable[[str, str], Estimate]:
    def differ(name: str, base: str) -> Estimate:
        own, other = figures[name], figures[base]
        if not of_raters and (in_both := [[own[rater], other[rater]] for rater in own if rater in other]):
            return compare(in_both, ratings.cluster).difference
        if min(len(own), len(other)) < 2:
            return Estimate.undefined(NOT_COMPARABLE)
        return compare_apart(list(own.values()), list(other.values()), ratings.cluster).difference

    return differ
