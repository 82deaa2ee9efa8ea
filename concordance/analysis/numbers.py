"""The analysis of a number question: the ICC, the median as its consensus, and differences in the question's unit."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from concordance.agreement.bands import MIN_IMAGES
from concordance.agreement.icc import icc
from concordance.agreement.retest import NO_REPEATS, Retest
from concordance.analysis.material import UNEVEN_IMAGES, Material, Outcome, by_person
from concordance.intervals import Estimate, Floats
from concordance.labels import CANNOT_ASSESS, UNANSWERED, Codes, Indices, Labels
from concordance.protocol.kinds.number import decode, encode
from concordance.report.language import gettext_noop
from concordance.report.number_results import Differences, NumberAnalysis, NumberRater
from concordance.truth.inference import EVERY_METHOD, INFERRED, SINGLE, UNANIMOUS, UNREAD, ModelFit, Verdict
from concordance.votes import Mask, Positions

STANDS_OUT = 1.5  # times the next rater's mean difference
NOTHING_SHARED = gettext_noop("No image has answers from two raters.")
NO_REFERENCE = gettext_noop("No image has both an answer and a reference result.")


@dataclass(frozen=True, eq=False)
class Measurements:
    """A row per answer, sorted by image, value and rater, so that no sum depends on the order of the readings."""

    images: int
    image: Indices
    rater: Indices
    codes: Codes

    @classmethod
    def of(cls, labels: Labels, column: int, rows: Mask) -> "Measurements":
        kept = np.flatnonzero(rows & (labels.answers[:, column] >= 0))
        image, rater, codes = labels.image[kept], labels.rater[kept], labels.answers[kept, column]
        order = np.lexsort((rater, codes, image))
        return cls(len(labels.images), image[order], rater[order], codes[order])

    @cached_property
    def values(self) -> Floats:
        return decode(self.codes)

    @cached_property
    def sizes(self) -> Positions:
        """By image, as are `starts`: the number of its answers, and the row of the lowest."""
        return np.bincount(self.image, minlength=self.images)

    @cached_property
    def starts(self) -> Positions:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def above_lowest(self) -> Floats:
        """Each answer less its image's lowest, which keeps sums exact where answers agree."""
        return self.values - self.values[self.starts[self.image]]

    def ranges(self) -> Floats:
        ranges = np.zeros(self.images)
        np.maximum.at(ranges, self.image, self.above_lowest)
        return ranges

    def medians(self) -> Verdict:
        read = np.flatnonzero(self.sizes)
        lower, upper = (self.starts[read] + (self.sizes[read] - step) // 2 for step in (1, 0))
        answers = np.full(self.images, UNANSWERED, dtype=np.int64)
        answers[read] = self.codes[lower]
        between = self.codes[lower] != self.codes[upper]
        middles = (self.values[rows[between]].tolist() for rows in (lower, upper))
        answers[read[between]] = list(map(_halfway, *middles))
        status = np.select(
            [self.sizes == 0, self.sizes == 1, self.ranges() == 0], [UNREAD, SINGLE, UNANIMOUS], INFERRED
        )
        no_probability, no_posteriors = np.full(self.images, np.nan), np.empty((self.images, 0))
        return Verdict(answers, no_probability, status.astype(np.int8), no_posteriors, ModelFit())

    def gaps(self) -> Floats:
        """For each image that has two answers or more, the mean absolute difference over its pairs of them."""
        below = np.arange(len(self.image)) - self.starts[self.image]
        above = self.sizes[self.image] - 1 - below
        sums, shared = np.bincount(self.image, self.above_lowest * (below - above), self.images), self.sizes >= 2
        return sums[shared] / (self.sizes * (self.sizes - 1) / 2)[shared]

    def less_the_others(self) -> Floats:
        """Each answer less the mean of the others on its image. NaN where there are none."""
        others = self.sizes[self.image] - 1
        their_sum = np.bincount(self.image, self.above_lowest)[self.image] - self.above_lowest
        return self.above_lowest - their_sum / np.where(others, others, np.nan)

    def by_rater(self, figures: Floats, raters: int) -> list[Floats]:
        ends = np.cumsum(np.bincount(self.rater, minlength=raters))
        return np.split(figures[np.argsort(self.rater, kind="stable")], ends)[:raters]


def _halfway(low: float, high: float) -> int:
    """In decimal, so that 1.1 and 2.2 give 1.65 and not 1.6500000000000001."""
    return encode(float((Decimal(repr(low)) + Decimal(repr(high))) / 2))


def analyze_number(material: Material, column: int, unit: str) -> Outcome:
    labels, question = material.labels, material.labels.protocol.questions[column]
    every = Measurements.of(labels, column, material.first)
    is_uneven = material.compared is not material.first
    compared = Measurements.of(labels, column, material.compared) if is_uneven else every
    consensus = every.medians()
    medians = decode(consensus.answers[consensus.answers >= 0])
    are_named = labels.is_person[compared.rater].all()
    agreement = icc(compared.image, compared.rater if are_named else None, compared.values)
    reference = material.reference.get(question.key)
    truth = None if reference is None else _numbers(reference.answers)
    declined = material.first & (labels.answers[:, column] == CANNOT_ASSESS)
    raters = by_person(labels, _raters(material, column, every, compared, declined, truth))
    result = NumberAnalysis(
        label=question.written_title,
        kind=question.kind,
        unit=unit,
        images=len(medians),
        answers=len(every.image),
        cannot_assess=int(declined.sum()),
        icc=agreement.estimate,
        icc_form=agreement.form,
        mean_absolute_difference=_mean(compared.gaps(), NOTHING_SHARED, floor=0),
        consensus_quartiles=tuple(np.quantile(medians, (0, 0.25, 0.5, 0.75, 1)).tolist()) if len(medians) else None,
        raters=raters,
        against_reference=None if truth is None else _differences(_numbers(consensus.answers) - truth, NO_REFERENCE),
        reference_note=UNEVEN_IMAGES if is_uneven and truth is not None else None,
        furthest_rater=_furthest(raters, len(labels.protocol.questions)),
    )
    return Outcome(result, dict.fromkeys(EVERY_METHOD, consensus))


def _furthest(raters: Mapping[str, NumberRater], questions: int) -> str | None:
    """Of two raters, neither is the odd one. The test has Bonferroni's correction over raters and questions."""
    biases = {name: rater.against_others.mean_difference for name, rater in raters.items()}
    sizes = {name: abs(bias.value or 0) for name, bias in biases.items() if bias.n >= MIN_IMAGES}
    if len(sizes) < 3:
        return None
    first, second, *_rest = sorted(sizes, key=lambda name: -sizes[name])
    bias = biases[first]
    reach = (bias.se or 0) * float(stdtrit(bias.n - 1, 1 - 0.025 / (len(sizes) * questions)))
    return first if sizes[first] > max(reach, STANDS_OUT * sizes[second]) else None


def _numbers(codes: Codes) -> Floats:
    """NaN where there is no answer."""
    numbers = np.full(len(codes), np.nan)
    numbers[codes >= 0] = decode(codes[codes >= 0])
    return numbers


def _raters(
    material: Material, column: int, every: Measurements, compared: Measurements, declined: Mask, truth: Floats | None
) -> list[NumberRater]:
    count = len(material.labels.raters)
    answered = np.bincount(every.rater, minlength=count).tolist()
    cannot_assess = np.bincount(material.labels.rater[declined], minlength=count).tolist()
    from_others = compared.by_rater(compared.less_the_others(), count)
    from_truth = None if truth is None else every.by_rater(every.values - truth[every.image], count)
    return [
        NumberRater(
            answered=answered[rater],
            cannot_assess=cannot_assess[rater],
            against_others=_differences(from_others[rater], gettext_noop("This rater shares no image with another.")),
            intra_rater_icc=_with_themselves(material.retest, column, rater),
            against_reference=None if from_truth is None else _differences(from_truth[rater], NO_REFERENCE),
        )
        for rater in range(count)
    ]


def _with_themselves(retest: Retest, column: int, rater: int) -> Estimate:
    """The two occasions stand in for two raters."""
    own = retest.rater == rater
    pairs = np.column_stack([retest.first[own, column], retest.second[own, column]])
    pairs = pairs[(pairs >= 0).all(axis=1)]
    if not len(pairs):
        return NO_REPEATS
    image, occasion = np.indices(pairs.shape).reshape(2, -1)
    return icc(image, occasion, decode(pairs.ravel())).estimate


def _differences(differences: Floats, reason: str) -> Differences:
    known = differences[~np.isnan(differences)]
    return Differences(_mean(known, reason), _mean(np.abs(known), reason, floor=0))


def _mean(by_image: Floats, reason: str, floor: float = -np.inf) -> Estimate:
    """With Student's interval."""
    n = len(by_image)
    if n == 0:
        return Estimate.undefined(reason)
    mean = float(by_image.mean())
    if n == 1:
        return Estimate(mean, None, None, n, gettext_noop("One image gives no standard error or interval."))
    if by_image.min() == by_image.max():
        return Estimate(
            mean, None, None, n, gettext_noop("The difference is the same on every image, which gives no interval.")
        )
    se = float(by_image.std(ddof=1) / np.sqrt(n))
    reach = se * float(stdtrit(n - 1, 0.975))
    return Estimate(mean, se, (max(mean - reach, floor), mean + reach), n)
