"""Raters' agreement with themselves, on the images that they read twice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from concordance.agreement.coefficients import Weighting
from concordance.agreement.cohen import PairTables
from concordance.counts import Counts
from concordance.intervals import Estimate
from concordance.labels import UNANSWERED, Codes, Indices, Labels
from concordance.protocol.kinds.kind import Answer
from concordance.report.language import gettext_noop
from concordance.votes import Positions

NO_REPEATS = Estimate.undefined(gettext_noop("No image was answered twice by this rater."))


@dataclass(frozen=True)
class Uncorrected:
    """A reading or its repeat as it stood when the repeat was made. A later correction could copy from the other."""

    image: str
    rater: str
    repeat: bool
    answers: Mapping[str, Answer]


@dataclass(frozen=True, eq=False)
class Retest:
    """A row for each first reading that was repeated, beside its earliest repeat."""

    labels: Labels
    rater: Indices
    first: Codes
    second: Codes

    @classmethod
    def of(cls, labels: Labels, as_given: Codes) -> "Retest":
        """`as_given` stands in for the labels' answers: see `as_first_given`."""
        first, second = _repeated_rows(labels)
        return cls(labels, labels.rater[first], as_given[first], as_given[second])

    def count(self, column: int) -> Counts:
        """Images by rater, first answer and second answer."""
        first, second = self.first[:, column], self.second[:, column]
        both, levels = (first >= 0) & (second >= 0), len(self.labels.protocol.questions[column].levels)
        return Counts.of((self.rater[both], first[both], second[both]), (len(self.labels.raters), levels, levels))


def as_first_given(labels: Labels, uncorrected: Sequence[Uncorrected]) -> Codes:
    """The labels' answers, less the corrections that followed a repeat."""
    if not uncorrected:
        return labels.answers
    answers, (first, second) = labels.answers.copy(), _repeated_rows(labels)
    pairs = zip(labels.image[first].tolist(), labels.rater[first].tolist(), strict=True)
    place = {(labels.images[image], labels.raters[rater]): at for at, (image, rater) in enumerate(pairs)}
    for reading in uncorrected:
        if (at := place.get((reading.image, reading.rater))) is None:
            continue
        codes = answers[(second if reading.repeat else first)[at]]
        codes[:] = UNANSWERED
        for key, answer in reading.answers.items():
            codes[labels.protocol.index(key)] = labels.protocol.question(key).answers.parse(answer)
    return answers


def _repeated_rows(labels: Labels) -> tuple[Positions, Positions]:
    repeated = labels.occasion.any()
    order = np.lexsort((labels.occasion, labels.rater, labels.image)) if repeated else np.empty(0, dtype=np.intp)
    first, second = order[:-1], order[1:]
    same = (labels.image[first] == labels.image[second]) & (labels.rater[first] == labels.rater[second])
    same &= labels.occasion[first] == 0
    return first[same], second[same]


def retest_kappas(counts: Counts, weighting: Weighting | None = None) -> list[Estimate]:
    """Cohen's kappa between each rater's first and second readings."""
    if not len(counts.keys):
        return [NO_REPEATS] * counts.shape[0]
    tables = PairTables.of(counts)
    kappas = dict(zip(tables.keys.tolist(), tables.kappas(tables.keys, weighting), strict=True))
    return [kappas.get(rater, NO_REPEATS) for rater in range(counts.shape[0])]
