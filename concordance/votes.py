"""One question's answers, with images that got the same answers from the same raters collapsed to one pattern.

Four raters on a binary criterion give at most 81 patterns, however many images there are.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from concordance.intervals import Floats
from concordance.labels import UNANSWERED, Codes, Labels

Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Votes:
    """`matrix` counts each pattern's answers, in column rater × levels + level. `weight` counts its images.

    `pattern_of` gives each image's pattern, or -1 where it has no answer. `known` is a pattern's reference answer.
    """

    matrix: sparse.csr_array
    weight: Floats
    pattern_of: Positions
    known: Codes
    raters: int
    levels: int

    @cached_property
    def pattern(self) -> Positions:
        """The pattern of each entry of the matrix. `rater` and `level` run beside it."""
        return np.repeat(np.arange(len(self.weight)), np.diff(self.matrix.indptr))

    @cached_property
    def rater(self) -> Positions:
        return self.matrix.indices.astype(np.intp) // self.levels

    @cached_property
    def level(self) -> Positions:
        return self.matrix.indices - self.rater * self.levels

    @cached_property
    def counts(self) -> Floats:
        """Patterns × levels: how many answers each level got."""
        return tally((self.pattern, self.level), (len(self.weight), self.levels), self.matrix.data)

    @cached_property
    def totals(self) -> Floats:
        """Each pattern's number of answers."""
        return self.counts @ np.ones(self.levels)

    @cached_property
    def active_raters(self) -> int:
        return int(np.count_nonzero(np.bincount(self.rater)))

    @cached_property
    def leading(self) -> Mask:
        """Patterns × levels: the answers with the most votes."""
        return self.counts == self.counts.max(axis=1, keepdims=True, initial=0)

    @cached_property
    def won(self) -> Floats:
        """Patterns × levels: how many images each answer wins. Answers with equal votes share an image."""
        return self.with_known(self.leading / self.leading.sum(axis=1, keepdims=True)) * self.weight[:, None]

    def with_known(self, posteriors: Floats) -> Floats:
        """The posteriors, with a reference answer certain wherever there is one."""
        if (self.known < 0).all():
            return posteriors
        return np.where(self.known[:, None] < 0, posteriors, self.known[:, None] == np.arange(self.levels))

    def per_image(self, values: np.ndarray, missing: float) -> np.ndarray:
        """A row per pattern spread to a row per image."""
        filler = np.full((1, *values.shape[1:]), missing, dtype=values.dtype)
        return np.concatenate([values, filler]).take(self.pattern_of, axis=0)


def collect_votes(labels: Labels, column: int, rows: Mask | None = None, known: Codes | None = None) -> Votes:
    """The answers to one question in the chosen rows. `known` holds the reference answer of each image."""
    levels, images = len(labels.protocol.questions[column].levels), len(labels.images)
    answers = labels.answers[:, column]
    answered = answers >= 0 if rows is None else (answers >= 0) & rows
    image, rater = labels.image, labels.rater
    if not answered.all():
        image, rater, answers = image[answered], rater[answered], answers[answered]
    image, cell, cells = image.astype(np.intp), rater.astype(np.intp) * levels + answers, len(labels.raters) * levels

    marks = fingerprints(cells + levels + 1)
    fingerprint = np.zeros(images, dtype=np.uint64)
    np.add.at(fingerprint, image, marks[cell])
    read = np.flatnonzero(fingerprint)
    if known is not None:
        fingerprint += marks[cells + 1 + np.maximum(known, UNANSWERED).astype(np.intp)]
    example, pattern = distinct(fingerprint[read])
    example = read[example]

    pattern_of = np.full(images, -1)
    pattern_of[read] = pattern
    is_example = np.zeros(images, dtype=bool)
    is_example[example] = True
    kept = np.flatnonzero(is_example[image])
    entries = (pattern_of[image[kept]].astype(np.int32), cell[kept].astype(np.int32))
    return Votes(
        matrix=sparse.csr_array((np.ones(len(kept)), entries), shape=(len(example), cells)),
        weight=np.bincount(pattern).astype(float),
        pattern_of=pattern_of,
        known=np.full(len(example), UNANSWERED, dtype=np.int16) if known is None else known[example],
        raters=len(labels.raters),
        levels=levels,
    )


def count_votes(image: np.ndarray, occasion: np.ndarray, given: Codes, shape: tuple[int, ...]) -> Floats:
    """Images × levels, from one question's answer in each reading. A repeat gives no vote."""
    votes = (occasion == 0) & (given >= 0)
    return tally((image[votes], given[votes]), shape)


def vote_counts(labels: Labels, key: str) -> Floats:
    """Images × levels."""
    shape = len(labels.images), len(labels.protocol.question(key).levels)
    return count_votes(labels.image, labels.occasion, labels.answers[:, labels.protocol.index(key)], shape)


@lru_cache(maxsize=16)
def fingerprints(count: int) -> NDArray[np.uint64]:
    """Fixed random 64-bit numbers, whose sums tell sets apart: among a million sets, two clash once in 10⁷ times."""
    return np.random.default_rng(0).integers(1, 2**64, count, dtype=np.uint64)


def distinct(keys: np.ndarray) -> tuple[Positions, Positions]:
    """The position of one example of each distinct key, and each key's number among them."""
    values, number = np.unique(keys, return_inverse=True)
    example = np.empty(len(values), dtype=np.intp)
    example[number] = np.arange(len(keys))
    return example, number


def tally(indices: tuple[np.ndarray, ...], shape: tuple[int, ...], weights: np.ndarray | None = None) -> Floats:
    """A table of the given shape that sums the weights, or counts, at each index."""
    flat = indices[0].astype(np.intp)
    for index, size in zip(indices[1:], shape[1:], strict=True):
        flat = flat * size + index
    return np.bincount(flat, weights, minlength=int(np.prod(shape))).reshape(shape).astype(float, copy=False)
