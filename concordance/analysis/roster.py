"""A study's raters, and which pairs of them its results list."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from concordance.counts import Counts
from concordance.labels import is_anonymous
from concordance.protocol import Protocol
from concordance.votes import Mask, Positions

MAX_LISTED_PAIRS = 1000  # every pair of 45 raters
MAX_PAIR_CELLS = 4_000_000  # of every pair's table on every question. They take about a byte each when stored


@dataclass(frozen=True, eq=False)
class Roster:
    """`shared` counts the images of each pair of raters, a × raters + b."""

    protocol: Protocol
    raters: tuple[str, ...]
    shared: Counts

    @cached_property
    def is_person(self) -> Mask:
        return np.array([not is_anonymous(name) for name in self.raters], dtype=bool)

    @cached_property
    def people(self) -> dict[str, int]:
        """Their places among the raters, by name."""
        return {self.raters[at]: at for at in np.flatnonzero(self.is_person).tolist()}

    @cached_property
    def listed(self) -> Counts:
        """The part of `shared` for the pairs that share most."""
        chosen = np.sort(np.argsort(-self.shared.numbers, kind="stable")[:MAX_LISTED_PAIRS])
        return Counts(self.shared.shape, self.shared.keys[chosen], self.shared.numbers[chosen])

    @cached_property
    def keeps_every_pair(self) -> bool:
        """If not, only the listed pairs' tables are kept, and new readings cannot be added to them."""
        sizes, questions = np.unique([len(each.levels) ** 2 for each in self.protocol.categorical], return_counts=True)
        cells = sum(
            count * np.minimum(self.shared.numbers, size).sum() for size, count in zip(sizes, questions, strict=True)
        )
        return bool(cells <= MAX_PAIR_CELLS)

    def names(self, pairs: Positions) -> list[tuple[str, str]]:
        return [(self.raters[key // len(self.raters)], self.raters[key % len(self.raters)]) for key in pairs.tolist()]
