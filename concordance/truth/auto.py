"""The `auto` ground truth: a Bayesian Dawid-Skene model for sparse and correlated raters.

As in EBCC (Li, Rubinstein and Cohn, ICML 2019), each true answer comes in subtypes, such as plain and subtle cases, and
a rater has a confusion matrix for each. Raters who err on the same images are then explained by a subtype, and are not
taken for independent witnesses. That is many numbers to learn from few readings, so the prior matters. The model is
fitted by variational Bayes under three priors, and the posteriors are averaged. Each expects a rater to be like:

1. a rater who is more often right than wrong;
2. the other raters, on that subtype;
3. themselves, on the other subtypes.

A pilot, or a rare criterion, gives too few readings for any prior to save that model. So it is mixed with the odds of
the vote count, and gains weight as readings of the less common answers come in.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import digamma, softmax

from concordance.intervals import Floats
from concordance.truth.dawid_skene import Design, steady
from concordance.truth.vote_odds import design_effect, vote_odds
from concordance.votes import Positions, Votes

PRIORS = 3
SUBTYPES = 4
RIGHT_TO_WRONG = 4.0  # EBCC's prior counts for a right answer and for each wrong one are 4 and 1
SUBTYPE_CONCENTRATION = 0.1  # EBCC's too: a subtype stays empty unless the data call for it
LIKENESS = 10.0  # the weight, in readings, of priors 2 and 3
POOLING = 5.0  # the weight, in readings, of the whole panel within those priors
ENOUGH_READINGS = 500  # of images whose majority is not the commonest answer: from here on, the model stands alone
LEAN = 0.04  # of an answer's rarity counts in an even vote, so that a model with little to go on picks the commoner

ITERATIONS, MIN_ITERATIONS = 40, 10
MAX_WORK = 25_000_000  # posteriors updated over a fit, past which it takes fewer iterations
MAX_POSTERIORS = 20_000_000  # updated in one iteration, past which there are no subtypes
BLOCK_PATTERNS = 2048


def fit_auto(votes: Votes) -> Floats:
    """Posteriors, patterns × levels. Nothing in the fit is random, or depends on the order of raters or levels."""
    readings = votes.totals @ votes.won
    trust = (readings.sum() - readings.max() + 1) / ENOUGH_READINGS
    modelled = fit_subtypes(votes)
    return modelled if trust >= 1 else votes.with_known(trust * modelled + (1 - trust) * vote_odds(votes, LEAN))


def fit_subtypes(votes: Votes) -> Floats:
    design = Design(votes)
    size = PRIORS * design.classes * max(design.matrix.shape)
    subtypes = SUBTYPES if size * SUBTYPES <= MAX_POSTERIORS else 1
    shares = design.vote_shares()
    called = steady(shares @ design.weight)[:, None, None, None]
    answer_of_cell = np.eye(design.classes)[design.cell_level]
    blocks = [_Block.of(design, start) for start in range(0, len(design.weight), BLOCK_PATTERNS)]
    # Arrays are classes × priors × subtypes × patterns. They are made a block at a time, to stay in the CPU's cache.
    posteriors: Iterator[Floats] = (_graded(shares[:, block.patterns], subtypes) for block in blocks)

    for _ in range(int(np.clip(MAX_WORK // (size * subtypes), MIN_ITERATIONS, ITERATIONS))):
        images, counts = _expected_counts(blocks, posteriors)
        of_class = images.sum(axis=2, keepdims=True)
        log_prevalence = (
            digamma(of_class + called + 1)
            + digamma(images + SUBTYPE_CONCENTRATION / subtypes)
            - digamma(of_class + SUBTYPE_CONCENTRATION)
        )
        posteriors = _posteriors(blocks, _log_confusion(design, counts, answer_of_cell), log_prevalence)
    averaged = np.concatenate([block.sum(axis=(1, 2)) / PRIORS for block in posteriors], axis=-1)
    return design.on_all_levels(_discount(averaged, votes.totals))


@dataclass(frozen=True, eq=False)
class _Block:
    """A run of a design's patterns. `anchored` counts from its start."""

    patterns: slice
    matrix: Floats | sparse.csr_array
    transposed: Floats | sparse.csc_array
    weight: Floats
    anchored: Positions
    excluded: Floats

    @classmethod
    def of(cls, design: Design, start: int) -> "_Block":
        rows = slice(start, start + BLOCK_PATTERNS)
        own = slice(*np.searchsorted(design.anchored, [rows.start, rows.stop]))
        matrix = design.matrix[rows]
        return cls(rows, matrix, matrix.T, design.weight[rows], design.anchored[own] - start, design.excluded[:, own])


def _graded(shares: Floats, subtypes: int) -> Floats:
    """Subtypes start out graded by the share of the vote."""
    grades = softmax(np.arange(subtypes)[:, None] * (2 * shares[:, None, None, :] - 1), axis=2)
    return np.repeat(grades * shares[:, None, None, :], PRIORS, axis=1)


def _expected_counts(blocks: list[_Block], posteriors: Iterator[Floats]) -> tuple[Floats, Floats]:
    """Of images, and of each (rater, answer) cell."""
    images = cells = np.zeros(1)
    for block, weighted in zip(blocks, posteriors, strict=True):
        weighted *= block.weight
        images = images + weighted.sum(axis=-1, keepdims=True)
        cells = cells + block.transposed @ weighted.reshape(-1, len(block.weight)).T
    return steady(images), steady(cells.T).reshape(*images.shape[:-1], -1)


def _posteriors(blocks: list[_Block], log_confusion: Floats, log_prevalence: Floats) -> Iterator[Floats]:
    by_cell = np.ascontiguousarray(log_confusion.reshape(-1, log_confusion.shape[-1]).T)
    for block in blocks:
        scores = np.ascontiguousarray((block.matrix @ by_cell).T).reshape(*log_confusion.shape[:-1], -1)
        scores += log_prevalence
        if len(block.anchored):
            scores[..., block.anchored] += block.excluded[:, None, None, :]
        scores -= scores.max(axis=(0, 2), keepdims=True)
        np.exp(scores, out=scores)
        scores /= scores.sum(axis=(0, 2), keepdims=True)
        yield scores


def _log_confusion(design: Design, counts: Floats, answer_of_cell: Floats) -> Floats:
    """The expected log probability of each (rater, answer) cell, under each prior."""
    competent = 1 + (RIGHT_TO_WRONG - 1) * np.eye(design.classes)[:, None, :]
    by_rater, by_answer = design.sum_by_rater(counts), counts @ answer_of_cell
    panel = by_answer.sum(axis=2) + competent
    panel *= POOLING / panel.sum(axis=-1, keepdims=True)

    counts[:, 0] += competent.take(design.cell_level, axis=-1)
    others = by_answer[:, 1] + panel[:, 1:2]
    counts[:, 1] += (LIKENESS * others / others.sum(axis=-1, keepdims=True)).take(design.cell_level, axis=-1)
    own = counts[:, 2].sum(axis=1) + panel[:, 2].take(design.cell_level, axis=-1)
    own_total = (by_rater[:, 2].sum(axis=1) + POOLING).take(design.cell_rater, axis=-1)
    counts[:, 2] += (LIKENESS * own / own_total)[:, None]

    by_rater[:, 0] += RIGHT_TO_WRONG + design.classes - 1
    by_rater[:, 1:] += LIKENESS
    return digamma(counts) - digamma(by_rater).take(design.cell_rater, axis=-1)


def _discount(posteriors: Floats, answers: Floats) -> Floats:
    """No answer changes."""
    tempered = posteriors ** (1 / design_effect(answers))
    return tempered / tempered.sum(axis=0)
