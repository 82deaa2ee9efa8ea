"""Each reader's accuracy, and how rounds and models compare."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import combinations

import numpy as np

from concordance.clusters import clustered_share
from concordance.intervals import Estimate
from concordance.learning.evaluation import auc, roc_curve
from concordance.readers.changes import changes_between, gaps_in
from concordance.readers.jackknife import Jackknifed, jackknifed
from concordance.readers.obuchowski_rockette import Tested, compare, compare_apart, mean_of
from concordance.readers.ratings import MEASURES, UNKNOWN, Measure, Ratings, Reads, has_grades
from concordance.readers.results import Contrast, Measured, Pairing, Performance, ReaderStudy
from concordance.report.language import gettext_noop

NO_CALLS = gettext_noop("No threshold says which ratings are positive.")
NO_POSITIVES = gettext_noop("No positive case was read.")
NO_NEGATIVES = gettext_noop("No negative case was read.")
ONE_CLASS = gettext_noop("It needs both positive and negative cases.")
TOO_FEW_CASES = gettext_noop("No reader has two cases of each class that it needs.")
ONE_ROUND = gettext_noop("There is only one round.")
NOT_COMPARABLE = gettext_noop("No reader has two cases of each class that it needs in both.")

ByRater = Mapping[str, Reads]


def analyze_readers(ratings: Ratings) -> ReaderStudy:
    """Every figure of `readers`."""
    read = np.zeros(len(ratings.truth), dtype=bool)
    for own in ratings.rounds.values():
        for reads in own.values():
            read[reads.image] = True
    first, *later = ratings.rounds
    return ReaderStudy(
        positives=int((ratings.truth[read] == 1).sum()),
        negatives=int((ratings.truth[read] == 0).sum()),
        without_truth=int((ratings.truth == UNKNOWN).sum()),
        rounds=list(ratings.rounds),
        has_calls=ratings.has_calls,
        is_graded=ratings.is_graded,
        **{measure: _measured(ratings, measure) for measure in MEASURES},
        readers=[
            _performance(ratings, rater, name, own[rater])
            for rater in ratings.raters
            for name, own in ratings.rounds.items()
            if rater in own
        ],
        models=[
            _performance(ratings, name, None, reads.only(read[reads.image])) for name, reads in ratings.models.items()
        ],
        changes=[changes_between(ratings, first, second) for second in later if ratings.has_calls],
        missing=gaps_in(ratings),
    )


def _performance(ratings: Ratings, name: str, round_name: str | None, reads: Reads) -> Performance:
    truth, cluster = ratings.truth[reads.image].astype(float), ratings.cluster[reads.image]
    positive = truth == 1
    sensitivity = specificity = balanced = Estimate.undefined(NO_CALLS)
    if ratings.has_calls:
        sensitivity = clustered_share(reads.called[positive], cluster[positive], NO_POSITIVES)
        specificity = clustered_share(~reads.called[~positive], cluster[~positive], NO_NEGATIVES)
        balanced = _halfway(sensitivity, specificity)
    has_both = positive.any() and not positive.all()
    area = auc(reads.score, truth, cluster.tolist()) if has_both else Estimate.undefined(ONE_CLASS, len(truth))
    is_graded = not ratings.has_calls or has_grades(reads)
    return Performance(
        name, round_name, area, sensitivity, specificity, balanced, roc_curve(reads.score, truth), is_graded
    )


def _halfway(first: Estimate, second: Estimate) -> Estimate:
    """The mean of two independent shares, with its interval recovered from theirs (Zou and Donner 2008)."""
    if first.value is None or second.value is None or first.ci is None or second.ci is None:
        return Estimate.undefined(ONE_CLASS, first.n + second.n)
    value = (first.value + second.value) / 2
    below, above = (math.hypot(first.value - a, second.value - b) / 2 for a, b in zip(first.ci, second.ci, strict=True))
    return Estimate(
        value, math.hypot(first.se or 0, second.se or 0) / 2, (value - below, value + above), first.n + second.n
    )


def figures_of(ratings: Ratings, measure: Measure, own: ByRater) -> dict[str, Jackknifed]:
    """Of the raters who have cases enough."""
    return {rater: found for rater, reads in own.items() if (found := jackknifed(measure, reads, ratings.truth))}


def mean_estimate(ratings: Ratings, figures: Mapping[str, Jackknifed], floor: float = 0) -> Estimate:
    return mean_of(list(figures.values()), ratings.cluster, floor) if figures else Estimate.undefined(TOO_FEW_CASES)


def paired_figures(ratings: Ratings, measure: Measure, sides: Sequence[ByRater]) -> dict[str, list[Jackknifed]]:
    """By rater, on the cases that they read on every side, so that no difference comes from which cases those were."""
    paired = {}
    for rater in sides[0]:
        if all(rater in side for side in sides):
            shared = reduce(np.intersect1d, (side[rater].image for side in sides))
            figures = [jackknifed(measure, side[rater].on(shared), ratings.truth) for side in sides]
            if all(figures):
                paired[rater] = [figure for figure in figures if figure]
    return paired


def _tested(ratings: Ratings, measure: Measure, sides: Sequence[ByRater]) -> tuple[Tested, int, Pairing]:
    """With the number of readers that it rests on, and the best pairing that the design allows."""
    if paired := paired_figures(ratings, measure, sides):
        return compare(list(paired.values()), ratings.cluster), len(paired), "paired"
    figures = [figures_of(ratings, measure, side) for side in sides]
    in_all = [rater for rater in figures[0] if all(rater in own for own in figures)]
    if in_all:
        return (
            compare([[own[rater] for own in figures] for rater in in_all], ratings.cluster),
            len(in_all),
            "other-cases",
        )
    if len(sides) == 2 and min(map(len, figures)) >= 2:
        first, second = (list(own.values()) for own in figures)
        return compare_apart(first, second, ratings.cluster), len(first) + len(second), "other-readers"
    return Tested(Estimate.undefined(NOT_COMPARABLE)), 0, "none"


def _contrast(ratings: Ratings, measure: Measure, names: Sequence[str], sides: Sequence[ByRater]) -> Contrast:
    tested, readers, pairing = _tested(ratings, measure, sides)
    return Contrast(names[0], names[1], tested.difference, tested.df, tested.p, readers, pairing)


def _measured(ratings: Ratings, measure: Measure) -> Measured:
    rounds = ratings.rounds
    if measure != "auc" and not ratings.has_calls:
        none = Estimate.undefined(NO_CALLS)
        return Measured(dict.fromkeys(rounds, none), none, None, None, None, [], [], None)
    contrasts = [_contrast(ratings, measure, pair, [rounds[name] for name in pair]) for pair in combinations(rounds, 2)]
    overall = (
        _tested(ratings, measure, list(rounds.values()))[0] if contrasts else Tested(Estimate.undefined(ONE_ROUND))
    )
    return Measured(
        rounds={name: mean_estimate(ratings, figures_of(ratings, measure, own)) for name, own in rounds.items()},
        difference=contrasts[0].difference if contrasts else overall.difference,
        f=overall.f,
        df=overall.df,
        p=overall.p,
        contrasts=contrasts,
        against_models=[
            _contrast(ratings, measure, (name, model), [own, dict.fromkeys(own, reads)])
            for model, reads in ratings.models.items()
            for name, own in rounds.items()
            if measure != "auc" or has_grades(reads) or not ratings.has_calls
        ],
        variances=overall.variances,
    )
