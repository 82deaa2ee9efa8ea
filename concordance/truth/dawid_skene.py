"""Dawid and Skene (1979): a confusion matrix per rater, fitted with the true answers by expectation maximisation."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from concordance.intervals import Floats
from concordance.report import stored_sentences
from concordance.votes import Votes

MAX_ITERATIONS = 1000
TOLERANCE = 1e-9  # the gain in log-likelihood per answer at which the fit stops
FLOOR = 1e-10  # of an expected count: keeps logarithms finite, and lets an empty cell fill again
LEAST_IMAGES = 10  # of a second answer, below which the confusion matrices are mostly zeros and ones
DENSE_CELLS = 20_000  # below this size a dense product is quicker than a sparse one


@dataclass(frozen=True, eq=False)
class DawidSkeneFit:
    """`posteriors` is patterns × levels. `history` holds the observed-data log-likelihood at each iteration."""

    posteriors: Floats
    prevalence: Floats
    history: list[float]
    converged: bool


def steady(sums: Floats) -> Floats:
    """Sums rounded to seven digits. Their last bits depend on the order of raters, which EM can grow to break a tie."""
    return sums.astype(np.float32, order="C").astype(float)


def _times_each_row(matrix: Floats | sparse.sparray, rows: Floats) -> Floats:
    """SciPy multiplies two vectors quicker one at a time than together."""
    if len(rows) == 2 and matrix.size > DENSE_CELLS:
        return np.array([matrix @ row for row in rows])
    return np.ascontiguousarray((matrix @ rows.T).T)


class Design:
    """Votes laid out for EM, with only the levels and the (rater, answer) cells that occur.

    Arrays have a row per class, because NumPy sums over a short first axis far quicker than over a short last one.
    """

    def __init__(self, votes: Votes) -> None:
        self.votes, self.weight = votes, votes.weight
        self.anchored = np.flatnonzero(votes.known >= 0)
        used = np.bincount(votes.level, minlength=votes.levels) > 0
        used[votes.known[self.anchored]] = True
        self.used, number = np.flatnonzero(used), used.cumsum() - 1
        self.classes = len(self.used)
        self.excluded = np.where(np.arange(self.classes)[:, None] == number[votes.known[self.anchored]], 0, -np.inf)

        occurs = np.bincount(votes.matrix.indices) > 0
        rater, level = np.divmod(np.flatnonzero(occurs), votes.levels)
        new_rater = np.diff(rater, prepend=-1) > 0
        self.rater_start, self.cell_rater = np.flatnonzero(new_rater), new_rater.cumsum() - 1
        self.cell_level = number[level]
        column = (occurs.cumsum(dtype=np.int32) - 1)[votes.matrix.indices]
        matrix = sparse.csr_array((votes.matrix.data, column, votes.matrix.indptr), (len(self.weight), len(rater)))
        self.matrix = matrix.toarray() if matrix.shape[0] * matrix.shape[1] <= DENSE_CELLS else matrix
        self.transposed = self.matrix.T
        self.answers = float(votes.totals @ self.weight)

    def vote_shares(self) -> Floats:
        shares = np.ascontiguousarray(self.votes.counts.T[self.used]) / self.votes.totals
        shares[:, self.anchored] = np.exp(self.excluded)
        return shares

    def sum_by_cell(self, by_pattern: Floats) -> Floats:
        return steady(_times_each_row(self.transposed, by_pattern))

    def sum_by_pattern(self, by_cell: Floats) -> Floats:
        return _times_each_row(self.matrix, by_cell)

    def sum_by_rater(self, by_cell: Floats) -> Floats:
        return np.add.reduceat(by_cell, self.rater_start, axis=-1)

    def normalise(self, scores: Floats) -> tuple[Floats, float]:
        """Posteriors from log joint probabilities, which it overwrites, and the log-likelihood."""
        if len(self.anchored):
            scores[:, self.anchored] += self.excluded
        top = scores.max(axis=0)
        scores -= top
        np.exp(scores, out=scores)
        total = scores.sum(axis=0)
        scores /= total
        return scores, float((np.log(total) + top) @ self.weight)

    def on_all_levels(self, posteriors: Floats) -> Floats:
        full = np.zeros((len(self.weight), self.votes.levels))
        full[:, self.used] = posteriors.T
        return full


def fit_dawid_skene(votes: Votes, iterations: int = MAX_ITERATIONS, tolerance: float = TOLERANCE) -> DawidSkeneFit:
    """Maximum likelihood from a start at the vote shares. A tolerance of -inf runs every iteration."""
    design = Design(votes)
    posteriors = design.vote_shares()
    history: list[float] = []
    converged = False
    while len(history) < iterations and not converged:
        posteriors *= design.weight
        prevalence = np.maximum(steady(posteriors.sum(axis=1, keepdims=True)), FLOOR)
        confusion = np.maximum(design.sum_by_cell(posteriors), FLOOR)
        confusion /= design.sum_by_rater(confusion).take(design.cell_rater, axis=1)
        scores = design.sum_by_pattern(np.log(confusion))
        scores += np.log(prevalence / prevalence.sum())
        posteriors, log_likelihood = design.normalise(scores)
        converged = bool(history) and log_likelihood - history[-1] < tolerance * design.answers
        history.append(log_likelihood)
    full = design.on_all_levels(posteriors)
    return DawidSkeneFit(full, design.weight @ full / design.weight.sum(), history, converged)


def why_degenerate(votes: Votes, fit: DawidSkeneFit) -> str | None:
    """With few images of an answer, the likeliest fit can swap the classes or invent one, and be certain of it."""
    *_, runner_up, commonest = np.sort([0, *votes.won.sum(axis=0)])
    if runner_up < LEAST_IMAGES:
        return stored_sentences.TOO_FEW_WINS % {"n": LEAST_IMAGES}
    chosen = fit.posteriors.argmax(axis=1)
    overruled = votes.weight @ (votes.won[np.arange(len(chosen)), chosen] == 0)
    if overruled >= votes.weight.sum() - commonest:
        return stored_sentences.ANSWERS_CONFUSED % {"n": f"{overruled:,.0f}", "total": f"{votes.weight.sum():,.0f}"}
    return None
