"""How each rater errs, as a fit found. That infers the answers of new readings until the next fit."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from concordance.counts import Counts
from concordance.intervals import Floats
from concordance.truth.vote_odds import design_effect
from concordance.votes import Votes, tally

PARTS = 16  # of an image, the unit of the counts
POOLING = 5.0  # the weight, in readings, of the whole panel in a rater's profile
RIGHT_TO_WRONG = 4.0  # and the panel's own prior counts for a right answer, and for all wrong ones together


@dataclass(frozen=True, eq=False)
class Profiles:
    """`confusions` has the expected number of images by rater, true answer and given answer."""

    confusions: Counts

    @classmethod
    def of(cls, votes: Votes, posteriors: Floats) -> "Profiles":
        """`posteriors` are a fit's, with a row per image."""
        read = np.flatnonzero(votes.pattern_of >= 0)
        example = np.empty(len(votes.weight), dtype=np.intp)
        example[votes.pattern_of[read]] = read
        cells, column = np.unique(votes.matrix.indices, return_inverse=True)
        used = sparse.csr_array((votes.matrix.data, column, votes.matrix.indptr), (len(example), len(cells)))
        expected = np.rint(used.T @ (posteriors[example] * votes.weight[:, None] * PARTS))
        cell, true = np.nonzero(expected)
        rater, given = np.divmod(cells[cell], votes.levels)
        return cls(Counts.of((rater, true, given), (votes.raters, votes.levels, votes.levels), expected[cell, true]))

    def posteriors(self, votes: Votes, *, discounted: bool) -> Floats:
        """Patterns × levels, by Bayes' rule. `discounted` allows for images that mislead everyone."""
        (rater, true, given), images = self.confusions.indices, self.confusions.numbers / PARTS
        levels = votes.levels
        panel = tally((true, given), (levels, levels), images)
        prevalence = panel.sum(axis=1) + 1
        panel += np.where(np.eye(levels), RIGHT_TO_WRONG, 1 / levels)
        panel *= POOLING / panel.sum(axis=1, keepdims=True)

        cells, column = np.unique(votes.matrix.indices, return_inverse=True)
        cell = rater * levels + given
        own = np.isin(cell, cells)
        seen = tally((np.searchsorted(cells, cell[own]), true[own]), (len(cells), levels), images[own])
        of_truth = tally((rater, true), (votes.raters, levels), images)
        chance = (seen + panel.T[cells % levels]) / (of_truth[cells // levels] + POOLING)

        used = sparse.csr_array((votes.matrix.data, column, votes.matrix.indptr), (len(votes.weight), len(cells)))
        scores = used @ np.log(chance) + np.log(prevalence)
        if discounted:
            scores /= design_effect(votes.totals)[:, None]
        return votes.with_known(softmax(scores, axis=1))
