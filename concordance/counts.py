"""Tables of counts that are mostly empty, and that can be added to and taken from exactly."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from concordance.intervals import Floats

Integers = NDArray[np.int64]

DENSE_CELLS = 65_536  # up to here, or four for each thing counted, a whole table is quicker than a sort


@dataclass(frozen=True, eq=False)
class Counts:
    """`keys` are the rising flat positions of the cells that are not zero, and `numbers` what those hold."""

    shape: tuple[int, ...]
    keys: Integers
    numbers: Integers

    @classmethod
    def of(cls, indices: tuple[np.ndarray, ...], shape: tuple[int, ...], weights: np.ndarray | None = None) -> "Counts":
        """Sums the whole-number weights, or counts, at each index."""
        flat = indices[0].astype(np.int64)
        for index, size in zip(indices[1:], shape[1:], strict=True):
            flat *= size
            flat += index
        if math.prod(shape) <= max(DENSE_CELLS, 4 * len(flat)):
            sums = np.bincount(flat, weights)
            keys = np.flatnonzero(sums)
            return cls(shape, keys, sums[keys].astype(np.int64))
        if weights is None:
            return cls(shape, *np.unique(flat, return_counts=True))
        keys, cell = np.unique(flat, return_inverse=True)
        numbers = np.bincount(cell, weights, len(keys)).astype(np.int64)
        return cls(shape, keys[numbers != 0], numbers[numbers != 0])

    @classmethod
    def from_dense(cls, table: np.ndarray) -> "Counts":
        keys = np.flatnonzero(table)
        return cls(table.shape, keys, table.ravel()[keys].astype(np.int64))

    @classmethod
    def empty(cls, shape: tuple[int, ...]) -> "Counts":
        return cls(shape, np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64))

    @cached_property
    def indices(self) -> tuple[NDArray[np.intp], ...]:
        """Of each cell in `keys`, along each axis."""
        return np.unravel_index(self.keys, self.shape)

    def __add__(self, other: "Counts") -> "Counts":
        if not len(other.keys):
            return self
        if not len(self.keys):
            return other
        at = np.searchsorted(self.keys, other.keys)
        is_known = self.keys[at.clip(max=len(self.keys) - 1)] == other.keys
        numbers = self.numbers.copy()
        numbers[at[is_known]] += other.numbers[is_known]
        keys = self.keys
        if not is_known.all():
            keys = np.insert(keys, at[~is_known], other.keys[~is_known])
            numbers = np.insert(numbers, at[~is_known], other.numbers[~is_known])
        return Counts(self.shape, keys, numbers).only(numbers != 0)

    def __neg__(self) -> "Counts":
        return Counts(self.shape, self.keys, -self.numbers)

    def only(self, kept: NDArray[np.bool_]) -> "Counts":
        return self if kept.all() else Counts(self.shape, self.keys[kept], self.numbers[kept])

    def only_rows(self, rows: NDArray[np.intp]) -> "Counts":
        """With the others empty. `rows` rise."""
        size = math.prod(self.shape[1:])
        starts, ends = np.searchsorted(self.keys, [rows * size, (rows + 1) * size])
        lengths = ends - starts
        kept = np.repeat(ends - lengths.cumsum(), lengths) + np.arange(lengths.sum())
        return Counts(self.shape, self.keys[kept], self.numbers[kept])

    def dense(self) -> Floats:
        table = np.zeros(math.prod(self.shape))
        table[self.keys] = self.numbers
        return table.reshape(self.shape)

    def row(self, index: int) -> Floats:
        """`dense()[index]`, without the rest."""
        size = math.prod(self.shape[1:])
        own = slice(*np.searchsorted(self.keys, [index * size, (index + 1) * size]))
        return Counts(self.shape[1:], self.keys[own] - index * size, self.numbers[own]).dense()
