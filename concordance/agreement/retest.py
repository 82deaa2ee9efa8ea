"""Raters' agreement with themselves, on the images that they read twice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from concordance.agreement.coefficients import Weighting
from concordance.agreement.cohen import PairTables
from concordance.intervals import Estimate
from concordance.labels import UNANSWERED, Codes, Indices, Labels
from concordance.protocol.kinds.kind import Answer

NO_REPEATS = Estimate.undefined("No image was answered twice by this rater.")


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
    def of(cls, labels: Labels, uncorrected: Sequence[Uncorrected] = ()) -> "Retest":
        repeated = labels.occasion.any()
        order = np.lexsort((labels.occasion, labels.rater, labels.image)) if repeated else np.empty(0, dtype=np.intp)
        first, second = order[:-1], order[1:]
        same = (labels.image[first] == labels.image[second]) & (labels.rater[first] == labels.rater[second])
        same &= labels.occasion[first] == 0
        first, second = first[same], second[same]
        retest = cls(labels, labels.rater[first], labels.answers[first], labels.answers[second])
        if not uncorrected:
            return retest

        pairs = zip(labels.image[first].tolist(), retest.rater.tolist(), strict=True)
        row_of = {(labels.images[image], labels.raters[rater]): row for row, (image, rater) in enumerate(pairs)}
        for reading in uncorrected:
            if (row := row_of.get((reading.image, reading.rater))) is None:
                continue
            codes = (retest.second if reading.repeat else retest.first)[row]
            codes[:] = UNANSWERED
            for key, answer in reading.answers.items():
                codes[labels.protocol.index(key)] = labels.protocol.question(key).answers.parse(answer)
        return retest

    def kappas(self, column: int, weighting: Weighting | None = None) -> list[Estimate]:
        """Cohen's kappa between each rater's first and second readings."""
        first, second, raters = self.first[:, column], self.second[:, column], len(self.labels.raters)
        both = (first >= 0) & (second >= 0)
        if not both.any():
            return [NO_REPEATS] * raters
        levels = len(self.labels.protocol.questions[column].levels)
        tables = PairTables.of_cells(self.rater[both], first[both], second[both], np.ones(both.sum()), levels)
        kappas = dict(zip(tables.keys.tolist(), tables.kappas(tables.keys, weighting), strict=True))
        return [kappas.get(rater, NO_REPEATS) for rater in range(raters)]
