"""A mask is kept as runs, so that its cost follows the length of its outline and not the size of its picture."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco

from concordance.errors import InputError
from concordance.pictures.limits import check_pixels
from concordance.report.language import gettext as _
from concordance.report.language import gettext_noop
from concordance.text import thousands

MAX_RUNS = 1_000_000
MAX_POLYGON_POINTS = 100_000
MAX_OUTLINE_PIXELS = 5_000_000
_MOST_LETTERS_IN_A_COUNT = 7
_NOT_RLE = gettext_noop('A mask is COCO\'s run-length encoding: {"size": [height, width], "counts": ..}.')

Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Size = tuple[int, int]  # height, width


@dataclass(frozen=True, eq=False)
class Mask:
    """Pixels are counted down each column in turn, as COCO does. Each marked run starts and ends at one of `edges`."""

    size: Size
    edges: Integers

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mask) and self.size == other.size and np.array_equal(self.edges, other.edges)

    @property
    def pixels(self) -> int:
        """Of the whole frame."""
        return self.size[0] * self.size[1]

    @property
    def area(self) -> int:
        return int(self.edges[1::2].sum() - self.edges[::2].sum())

    @classmethod
    def empty(cls, size: Size) -> "Mask":
        return cls(checked_size(size), np.empty(0, np.int64))

    @classmethod
    def of_segments(cls, size: Size, starts: Integers, marked: Flags) -> "Mask":
        """`starts` rise from 0, and each segment ends where the next starts."""
        changes = np.diff(marked, prepend=False, append=False)
        return cls(size, np.append(starts, size[0] * size[1])[changes])

    @classmethod
    def of_array(cls, marked: NDArray[Any]) -> "Mask":
        """Not zero is marked."""
        size = checked_size(marked.shape)
        edges = np.flatnonzero(np.diff(np.asarray(marked, bool).T.ravel(), prepend=False, append=False))
        check_runs(len(edges) + 1)
        return cls(size, edges)

    @classmethod
    def of_rle(cls, rle: Any) -> "Mask":
        """Compressed or not. It is checked here, since pycocotools trusts its input."""
        if not isinstance(rle, Mapping) or not isinstance(rle.get("counts"), str | list):
            raise InputError(_(_NOT_RLE))
        size, counts = checked_size(rle.get("size")), rle["counts"]
        pixels = size[0] * size[1]
        if isinstance(counts, list) and not all(type(count) is int and 0 <= count <= pixels for count in counts):
            raise InputError(_(_NOT_RLE))
        runs = _counts_in(counts) if isinstance(counts, str) else np.array(counts, np.int64)
        check_runs(len(runs))
        if not len(runs) or runs.min() < 0 or runs.sum() != pixels:
            raise InputError(_("The mask's runs do not add up to its size, %s.") % in_words(size))
        starts, is_marked = np.cumsum(runs) - runs, np.arange(len(runs)) % 2 == 1
        return cls.of_segments(size, starts[runs > 0], is_marked[runs > 0])

    @classmethod
    def of_polygon(cls, size: Size, points: Any) -> "Mask":
        """`points` are x and y in pixels, and may lie outside the frame. Fewer than three enclose nothing."""
        size = checked_size(size)
        try:
            corners = np.array(points, float).reshape(-1, 2)
        except (TypeError, ValueError, OverflowError):
            raise InputError(_("A polygon is a list of points, each with x and y.")) from None
        if len(corners) < 3:
            return cls.empty(size)
        outline = np.abs(corners - np.roll(corners, 1, axis=0)).sum() + np.abs(corners).max()
        if len(corners) > MAX_POLYGON_POINTS or not outline <= MAX_OUTLINE_PIXELS:
            raise InputError(_("A polygon has too many points, or they lie too far apart."))
        (rle,) = coco.frPyObjects([corners.ravel().tolist()], *size)
        return cls.of_rle({"size": size, "counts": rle["counts"].decode()})

    def to_rle(self) -> dict[str, Any]:
        runs = np.diff(self.edges, prepend=0, append=self.pixels)
        counts = (runs[:-1] if len(runs) > 1 and runs[-1] == 0 else runs).tolist()
        rle = coco.frPyObjects({"size": list(self.size), "counts": counts}, *self.size)
        return {"size": list(self.size), "counts": rle["counts"].decode()}

    def to_array(self) -> Flags:
        """Height × width."""
        runs = np.diff(self.edges, prepend=0, append=self.pixels)
        return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(self.size[::-1]).T

    def covers(self, positions: Integers) -> Flags:
        return np.searchsorted(self.edges, positions, side="right") % 2 == 1

    def coverage(self, rows: int, columns: int) -> NDArray[np.float64]:
        """The marked share of each cell of a grid laid over the frame, without ever expanding the mask."""
        height, width = self.size
        if not len(self.edges):
            return np.zeros((rows, columns))
        marked_before = np.cumsum(np.diff(self.edges, prepend=0) * (np.arange(len(self.edges)) % 2))
        bounds = height * np.arange(width)[:, None] + np.linspace(0, height, rows + 1)
        by_column = np.diff(np.interp(bounds, self.edges, marked_before), axis=1)
        running = np.vstack([np.zeros(rows), np.cumsum(by_column, axis=0)])
        across = np.linspace(0, width, columns + 1)
        left = np.minimum(across.astype(int), width - 1)
        at_bounds = running[left] + (across - left)[:, None] * by_column[left]
        return np.clip(np.diff(at_bounds, axis=0).T * (rows * columns / self.pixels), 0, 1)


def segment_starts(masks: Sequence[Mask]) -> Integers:
    """Where any of the masks changes. Between two of these, each is all marked or all not."""
    size = masks[0].size
    if odd := next((mask for mask in masks if mask.size != size), None):
        raise InputError(
            _("Masks of one picture differ in size: %(in_words)s and %(other)s.")
            % {"in_words": in_words(size), "other": in_words(odd.size)}
        )
    starts = np.unique(np.concatenate([[0], *(mask.edges for mask in masks)]).astype(np.int64))
    return starts[starts < masks[0].pixels]


def combined(masks: Sequence[Mask], keeps: Callable[[Integers], Flags]) -> Mask:
    """The pixels for which `keeps` accepts the number of masks that mark them."""
    starts = segment_starts(masks)
    counts = np.zeros(len(starts), np.int64)
    for mask in masks:
        counts += mask.covers(starts)
    return Mask.of_segments(masks[0].size, starts, keeps(counts))


def union(masks: Sequence[Mask]) -> Mask:
    return masks[0] if len(masks) == 1 else combined(masks, lambda count: count > 0)


def checked_size(size: Any) -> Size:
    if not isinstance(size, list | tuple) or len(size) != 2 or not all(map(_is_side, size)):
        raise InputError(_("A mask's size is its height and width, as whole numbers above zero."))
    check_pixels(*size)
    return int(size[0]), int(size[1])


def _is_side(value: Any) -> bool:
    return type(value) in (int, float) and value > 0 and value % 1 == 0


def in_words(size: Size) -> str:
    return _("%(width)s × %(height)s pixels") % {"width": size[1], "height": size[0]}


def check_runs(count: int) -> None:
    if count > MAX_RUNS:
        raise InputError(_("The mask is too speckled: the limit is %s runs of pixels.") % thousands(MAX_RUNS))


def _counts_in(text: str) -> Integers:
    """Each letter gives five bits, lowest first, and says whether more follow. From the fourth, a count is a change."""
    letters = np.frombuffer(text.encode(errors="replace"), np.uint8).astype(np.int64) - ord("0")
    if not len(letters) or letters.min() < 0 or letters.max() > 63 or letters[-1] & 32:
        raise InputError(_(_NOT_RLE))
    ends = np.flatnonzero(letters & 32 == 0)
    lengths = np.diff(ends, prepend=-1)
    if lengths.max() > _MOST_LETTERS_IN_A_COUNT:
        raise InputError(_(_NOT_RLE))
    firsts = ends - lengths + 1
    places = np.arange(len(letters)) - np.repeat(firsts, lengths)
    counts = np.add.reduceat((letters & 31) << (5 * places), firsts)
    counts -= (letters[ends] & 16 > 0) * (1 << (5 * lengths))
    counts[1::2], counts[2::2] = np.cumsum(counts[1::2]), np.cumsum(counts[2::2])
    return counts
