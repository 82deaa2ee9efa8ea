"""Several raters' marks of one feature on one picture: how they overlap, and their consensus."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from concordance.regions.masks import Flags, Integers, Mask, segment_starts
from concordance.regions.staple import LEAST_RATERS, Staple, staple

Method = Literal["majority", "staple"]
METHODS: tuple[Method, ...] = ("majority", "staple")
_BITS_AT_ONCE = 32


class Pair(NamedTuple):
    """`corrected` is None where both marked the whole frame, and so could not have differed."""

    first: str
    second: str
    dice: float
    iou: float
    corrected: float | None


@dataclass(frozen=True)
class Overlap:
    """All that the statistics need of an `Overlay`. `areas` and `sensitivity` follow `raters`.

    `shared` has the pixels that each pair has in common, in the order of `itertools.combinations`.
    """

    raters: tuple[str, ...]
    frame: int
    areas: tuple[int, ...]
    shared: tuple[int, ...]
    majority_pixels: int
    staple_pixels: int | None
    sensitivity: tuple[float, ...] = ()

    def pairs(self) -> Iterator[Pair]:
        """The corrected figure is Dice less what marks of those sizes share by chance: Cohen's kappa over pixels."""
        marks = combinations(zip(self.raters, self.areas, strict=True), 2)
        for ((first, a), (second, b)), both in zip(marks, self.shared, strict=True):
            possible = (a + b) * self.frame - 2 * a * b
            corrected = 2 * (both * self.frame - a * b) / possible if possible else None
            yield Pair(first, second, 2 * both / (a + b), both / (a + b - both), corrected)

    @property
    def mean_dice(self) -> float | None:
        return sum(pair.dice for pair in self.pairs()) / len(self.shared) if self.shared else None


class Overlay:
    """`masks` are by rater, of those who marked the feature. Pixels with the same marks count as one weighted row."""

    def __init__(self, masks: Mapping[str, Mask]) -> None:
        self.masks = {rater: masks[rater] for rater in sorted(masks)}
        marks = list(self.masks.values())
        self.size, self._starts = marks[0].size, segment_starts(marks)
        self._pattern_of, examples = _group_alike(marks, self._starts)
        self._patterns: Flags = np.column_stack([mask.covers(examples) for mask in marks])
        lengths = np.diff(self._starts, append=marks[0].pixels)
        self._pixels = np.bincount(self._pattern_of, lengths).astype(np.int64)

    @cached_property
    def _staple(self) -> Staple | None:
        return staple(self._patterns, self._pixels) if len(self.masks) >= LEAST_RATERS else None

    @property
    def has_staple(self) -> bool:
        return len(self.masks) >= LEAST_RATERS

    def _chosen(self, method: Method) -> Flags:
        if method == "staple" and self._staple:
            return self._staple.inside > 0.5
        return 2 * self._patterns.sum(axis=1) > len(self.masks)

    def consensus(self, method: Method = "majority") -> Mask:
        """With too few raters for STAPLE, the majority stands in."""
        return Mask.of_segments(self.size, self._starts, self._chosen(method)[self._pattern_of])

    def vote_shares(self) -> np.ndarray:
        """Height × width, from 0 for nobody to 255 for everyone."""
        levels = np.rint(255 * self._patterns.mean(axis=1)).astype(np.uint8)
        lengths = np.diff(self._starts, append=self.size[0] * self.size[1])
        return np.repeat(levels[self._pattern_of], lengths).reshape(self.size[::-1]).T

    def overlap(self) -> Overlap:
        marked = self._patterns.astype(float)  # counts of pixels are exact in it, and it multiplies quickly
        shared = ((marked.T * self._pixels) @ marked).astype(np.int64)
        return Overlap(
            raters=tuple(self.masks),
            frame=self.size[0] * self.size[1],
            areas=tuple(np.diag(shared).tolist()),
            shared=tuple(shared[np.triu_indices(len(shared), 1)].tolist()),
            majority_pixels=int(self._pixels[self._chosen("majority")].sum()),
            staple_pixels=int(self._pixels[self._chosen("staple")].sum()) if self._staple else None,
            sensitivity=tuple(self._staple.sensitivity.round(6).tolist()) if self._staple else (),
        )


def _group_alike(masks: list[Mask], starts: Integers) -> tuple[Integers, Integers]:
    """Each segment's group, and a pixel of each group."""
    groups, firsts = np.zeros(len(starts), np.int64), np.zeros(1, np.intp)
    for place, mask in enumerate(masks, start=1):
        groups = 2 * groups + mask.covers(starts)
        if place % _BITS_AT_ONCE == 0 or place == len(masks):
            _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
    return groups, starts[firsts]
