"""Hamming distances: the number of criteria on which two codewords differ."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from concordance.counts import Counts
from concordance.intervals import Z
from concordance.labels import Codes, Labels
from concordance.protocol import Protocol
from concordance.report.language import gettext_noop
from concordance.votes import Mask


@dataclass(frozen=True)
class Distances:
    """Over the n images on which both sides assessed every criterion. `std` is the population SD."""

    a: str
    b: str
    n: int
    mean: float | None
    std: float | None
    within_one: int
    histogram: tuple[int, ...]
    reason: str | None = None

    @classmethod
    def of(cls, a: str, b: str, histogram: np.ndarray) -> "Distances":
        counts = tuple(histogram.astype(int).tolist())
        n = sum(counts)
        if n == 0:
            return cls(a, b, 0, None, None, 0, counts, gettext_noop("No image has a complete codeword from both."))
        mean = sum(distance * count for distance, count in enumerate(counts)) / n
        variance = sum((distance - mean) ** 2 * count for distance, count in enumerate(counts)) / n
        return cls(a, b, n, mean, variance**0.5, sum(counts[:2]), counts)

    @property
    def mean_interval(self) -> tuple[float, float] | None:
        """The normal 95% interval of the mean, cut to the distances that are possible."""
        if self.mean is None or self.std is None or self.n < 2:
            return None
        reach = Z * self.std / (self.n - 1) ** 0.5
        return max(self.mean - reach, 0), min(self.mean + reach, len(self.histogram) - 1)


@dataclass(frozen=True, eq=False)
class Codewords:
    """A row's criteria as the bits of an integer. `complete` marks the rows in which all were assessed."""

    bits: NDArray[np.uint64]
    complete: Mask
    length: int

    @classmethod
    def of(cls, protocol: Protocol, answers: Codes) -> "Codewords":
        bits, complete = np.zeros(len(answers), dtype=np.uint64), np.full(len(answers), bool(protocol.criteria))
        for question, column in zip(protocol.questions, answers.T, strict=True):
            if question.criterion:
                bits = bits << np.uint64(1) | (column == 1)
                complete &= column >= 0
        return cls(bits, complete, len(protocol.criteria))

    def histogram(self, other: "Codewords") -> np.ndarray:
        """Distances between the same rows of two sets."""
        distance = np.bitwise_count(self.bits ^ other.bits)[self.complete & other.complete]
        return np.bincount(distance, minlength=self.length + 1)


def between_raters(labels: Labels, words: Codewords, rows: Mask) -> Counts:
    """Images by pair of raters, a × raters + b, and distance."""
    raters, chosen = len(labels.raters), np.flatnonzero(rows & words.complete)
    chosen = chosen[np.argsort(labels.image[chosen].astype(np.intp) * raters + labels.rater[chosen])]
    image, rater, bits = labels.image[chosen], labels.rater[chosen].astype(np.intp), words.bits[chosen]
    histograms = Counts.empty((raters**2, words.length + 1))
    # Sorted by image, each reading meets the others of its image 1, 2, 3... rows further on.
    left, gap = np.arange(len(chosen)), 0
    while len(left):
        gap += 1
        left = left[left + gap < len(chosen)]
        left = left[image[left] == image[left + gap]]
        pair, distance = rater[left] * raters + rater[left + gap], np.bitwise_count(bits[left] ^ bits[left + gap])
        histograms += Counts.of((pair, distance), histograms.shape)
    return histograms


def raters_to_truth(labels: Labels, words: Codewords, rows: Mask, truth: Codewords) -> Counts:
    """Images by rater and distance to one ground truth, which has a codeword per image."""
    distance = np.bitwise_count(words.bits ^ truth.bits[labels.image])
    counted = rows & words.complete & truth.complete[labels.image]
    return Counts.of((labels.rater, distance), (len(labels.raters), words.length + 1), counted)
