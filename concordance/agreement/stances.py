"""One question's votes, counted by how they split and by where each rater stood in that split."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from concordance.counts import Counts
from concordance.intervals import Floats
from concordance.votes import Positions, Votes, distinct, fingerprints, tally


class Splits(NamedTuple):
    """The distinct ways in which the votes on an image split, and how many images split each way."""

    counts: Floats
    images: Floats

    @property
    def shared(self) -> int:
        """The number of images with two answers or more."""
        return int(self.images @ (self.counts.sum(axis=1) >= 2))


@dataclass(frozen=True, eq=False)
class Stances:
    """`table` counts images by split, rater and that rater's answer. The splits' order is always the same."""

    splits: Splits
    table: Counts

    @classmethod
    def of(cls, votes: Votes) -> "Stances":
        splits, split = _pooled(votes.counts, votes.weight)
        shape = (len(splits.images), votes.raters, votes.levels)
        return cls(
            splits, Counts.of((split[votes.pattern], votes.rater, votes.level), shape, votes.weight[votes.pattern])
        )

    @property
    def raters(self) -> int:
        return self.table.shape[1]

    def __add__(self, other: "Stances") -> "Stances":
        pooled, split = _pooled(*map(np.concatenate, zip(self.splits, other.splits, strict=True)))
        ours, theirs = np.split(split, [len(self.splits.images)])
        table = self._among(ours, len(pooled.images)) + other._among(theirs, len(pooled.images))
        # A change can leave as many images on a split as before, and yet move a rater within it.
        kept = pooled.images != 0
        kept[table.indices[0]] = True
        splits = Splits(pooled.counts[kept], pooled.images[kept])
        return Stances(splits, Stances(pooled, table)._among(kept.cumsum() - 1, len(splits.images)))

    def __neg__(self) -> "Stances":
        return Stances(Splits(self.splits.counts, -self.splits.images), -self.table)

    def _among(self, place: Positions, splits: int) -> Counts:
        """The table, with each split moved to its place among so many. Their order stays."""
        size = self.table.shape[1] * self.table.shape[2]
        split, within = np.divmod(self.table.keys, max(size, 1))
        return Counts((splits, *self.table.shape[1:]), place[split] * size + within, self.table.numbers)


def _pooled(counts: Floats, images: Floats) -> tuple[Splits, Positions]:
    """Equal rows as one, and which of those each row is."""
    example, split = distinct(counts.astype(np.uint64) @ fingerprints(counts.shape[1]))
    return Splits(counts[example], tally((split,), (len(example),), images)), split
