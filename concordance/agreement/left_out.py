"""Fleiss' kappa without each rater in turn."""

from functools import cached_property

import numpy as np
from scipy import sparse

from concordance.agreement.coefficients import CERTAIN, MAX_CELLS, fleiss_of_samples
from concordance.agreement.stances import Stances
from concordance.intervals import Estimate, Floats
from concordance.votes import tally


class LeftOut:
    """Leaving a rater out moves each of their images to the split with one vote fewer, so nothing is counted again."""

    def __init__(self, stances: Stances) -> None:
        self.raters, (self.counts, self.images) = stances.raters, stances.splits
        (self.split, self.rater, self.answer), self.moved = stances.table.indices, stances.table.numbers
        self.votes = self.counts.sum(axis=1)

    def values(self) -> Floats:
        """Each rater's, or NaN. They cost far less than their intervals."""
        counts, images, votes, split = self.counts, self.images, self.votes, self.split
        agreeing = (counts * (counts - 1)).sum(axis=1)
        agreement, share = agreeing / np.maximum(votes * (votes - 1), 1), 1 / np.maximum(votes, 1)
        left = votes[split] - 1
        agreement_left = (agreeing[split] - 2 * (counts[split, self.answer] - 1)) / np.maximum(left * (left - 1), 1)
        share_left = 1 / np.maximum(left, 1)

        def without(of_split: Floats, change: Floats) -> Floats:
            return images @ of_split + tally((self.rater,), (self.raters,), self.moved * change)

        read, shared = without(votes >= 1, -1.0 * (left == 0)), without(votes >= 2, -1.0 * (left == 1))
        rescaled = (self.moved * (share_left - share[split]), (self.rater, split))
        pooled = (images * share) @ counts + sparse.coo_array(rescaled, (self.raters, len(counts))) @ counts
        pooled -= tally((self.rater, self.answer), pooled.shape, self.moved * share_left)
        with np.errstate(divide="ignore", invalid="ignore"):
            observed = without(agreement, agreement_left - agreement[split]) / shared
            chance = (pooled**2).sum(axis=1) / read**2
            return np.where((shared > 0) & (chance < CERTAIN), (observed - chance) / (1 - chance), np.nan)

    def estimates(self, chosen: slice = slice(None)) -> list[Estimate]:
        """Of a run of raters."""
        start, stop, _step = chosen.indices(self.raters)
        step = max(1, MAX_CELLS // (len(self.counts) + np.count_nonzero(self.counts) + self.counts.shape[1] ** 2))
        return [each for at in range(start, stop, step) for each in self._estimates(at, min(at + step, stop))]

    def _estimates(self, start: int, stop: int) -> list[Estimate]:
        own, levels = (self.rater >= start) & (self.rater < stop), self.counts.shape[1]
        rater, split, moved = self.rater[own] - start, self.split[own], self.moved[own]
        cells, cell = np.unique(split * levels + self.answer[own], return_inverse=True)
        reduced = self.counts[cells // levels]
        reduced[np.arange(len(cells)), cells % levels] -= 1
        kept = self.images - tally((rater, split), (stop - start, len(self.counts)), moved)
        samples = np.hstack([kept, tally((rater, cell), (stop - start, len(cells)), moved)])
        return fleiss_of_samples(np.concatenate([self.counts, reduced]), samples, self._panel)

    @cached_property
    def _panel(self) -> float:
        """The mean votes on a shared image, over every rater's sample, so that an interval is the same in any run."""
        own = tally((self.split,), (len(self.counts),), self.moved)
        votes = np.concatenate([self.votes, self.votes - 1])
        images = np.concatenate([self.raters * self.images - own, own]) * (votes >= 2)
        return float(images @ votes / max(images.sum(), 1))
