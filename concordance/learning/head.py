"""The trained part: one logistic regression per question, penalised and calibrated by cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from concordance.clusters import numbered
from concordance.learning.splits import assign_folds

FOLDS = 5
PENALTIES = (1e-1, 2e-2, 4e-3, 8e-4, 1.6e-4, 3.2e-5)

Floats = NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class Head:
    """The probability is expit(inputs @ weights + bias), and means "yes" from `threshold` up.

    `validated` is each training image's probability from the fold that left it out.
    """

    weights: Floats
    bias: float
    threshold: float
    penalty: float
    validated: Floats


def fit_head(inputs: Floats, chances: Floats, groups: Sequence[str], seed: int) -> Head:
    """`inputs` is images × views × uncorrelated components. Each view is a row; an image scores their mean."""
    images, views, _ = inputs.shape
    folds = np.array(assign_folds(groups, FOLDS, seed=seed, strata=(chances >= 0.5).tolist()))
    # The last column leaves nothing out, and becomes the model.
    included = folds[:, None] != np.arange(FOLDS + 1)
    yes, no = (_shares(included * mass[:, None]) for mass in (chances, 1 - chances))
    rows = np.column_stack([inputs.reshape(images * views, -1), np.ones(images * views, np.float32)])
    centres = rows.reshape(images, views, -1).mean(axis=1)
    yes_rows, no_rows = (np.repeat(mass / (2 * views), views, axis=0).astype(np.float32) for mass in (yes, no))

    best: tuple[float, Head] | None = None
    solution: Floats = np.zeros((rows.shape[1], FOLDS + 1))
    for penalty in PENALTIES:
        solution = _logistic(rows, yes_rows, no_rows, penalty, solution)
        scores = (centres @ solution)[np.arange(images), folds]
        slope, shift, loss = calibrate(scores, chances)
        if best and loss > best[0]:
            break  # weaker penalties only overfit further
        logits = slope * scores + shift
        weights = slope * solution[:, -1]
        head = Head(weights[:-1], weights[-1] + shift, _threshold(logits, chances), penalty, expit(logits))
        best = loss, head
    assert best is not None
    return best[1]


def validates_better(head: Head, other: Head, chances: Floats, groups: Sequence[str]) -> bool:
    """Whether its log loss on left-out images is lower by over a standard error. A smaller gain is mostly luck."""
    own, others = (np.clip(each.validated, 1e-9, 1 - 1e-9) for each in (head, other))
    gains = chances * np.log(own / others) + (1 - chances) * np.log((1 - own) / (1 - others))
    spread = np.bincount(numbered(groups), gains - gains.mean())
    return bool(gains.sum() > np.sqrt(spread @ spread))


def _shares(mass: Floats) -> Floats:
    """Each class gets the same total weight, however rare it is."""
    return mass / np.maximum(mass.sum(axis=0), 1e-9)


def _logistic(rows: Floats, yes: Floats, no: Floats, penalty: float, start: Floats) -> Floats:
    """Ridge-penalised cross-entropy, one fit per column of `yes` and `no`. The last input, the constant, goes free."""
    ridge = np.append(np.full(rows.shape[1] - 1, penalty), 0)[:, None]
    # The components are uncorrelated, so this scaling leaves the optimiser a nearly round bowl.
    scale = 1 / np.sqrt(0.1 * np.einsum("ij,ij->j", rows, rows)[:, None] / len(rows) + ridge)

    def objective(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(start.shape) * scale
        scores = rows @ weights.astype(np.float32)
        loss = ((yes + no) * np.logaddexp(0, scores) - yes * scores).sum(dtype=float) + (ridge * weights**2).sum() / 2
        gradient = rows.T @ ((yes + no) * expit(scores) - yes) + ridge * weights
        return loss, (gradient * scale).ravel()

    options = {"maxiter": 200, "ftol": 1e-6}
    found = minimize(objective, (start / scale).ravel(), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(start.shape) * scale


def calibrate(scores: Floats, chances: Floats) -> tuple[float, float, float]:
    """Platt's (1999) slope and shift, and the log loss that they reach. It also undoes the balancing of the classes.

    His smoothed targets keep the fit finite where the scores separate the classes. The slope is kept positive: scores
    that validate backwards are noise, and the model then gives the prevalence.
    """
    positives, negatives = chances.sum(), (1 - chances).sum()
    smoothed = chances * (positives + 1) / (positives + 2) + (1 - chances) / (negatives + 2)
    spread = max(float(scores.std()), 1e-6)
    design = np.column_stack([scores / spread, np.ones(len(scores))])

    def objective(line: Floats) -> tuple[float, Floats]:
        logits = design @ line
        return (np.logaddexp(0, logits) - smoothed * logits).mean(), design.T @ (expit(logits) - smoothed) / len(logits)

    found = minimize(objective, np.array([1.0, 0.0]), jac=True, method="L-BFGS-B", bounds=[(1e-3, None), (None, None)])
    return found.x[0] / spread, found.x[1], found.fun


def _threshold(logits: Floats, chances: Floats) -> float:
    """The probability at which the model says "yes" as often as its ground truth. At 0.5 it misses rare signs."""
    ranked = np.sort(logits)[::-1]
    wanted = int(np.clip(round(chances.sum()), 1, len(ranked) - 1))
    return float(expit(ranked[wanted - 1 : wanted + 1].mean()))
