"""What the pictures say about a question, learned from the votes alone.

Each image is scored by a model that saw no vote on its own lesion or patient.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln, log_softmax

from concordance.clusters import numbered
from concordance.intervals import Floats
from concordance.truth.picture_evidence import DECIMALS, FEWEST_GROUPS, TELLS_NOTHING, TOO_FEW, PictureEvidence
from concordance.truth.vote_odds import design_effect, log_odds_per_vote

FOLDS = 10
PENALTIES = (3e-2, 1e-2, 3e-3, 1e-3, 3e-4, 1e-4)  # as shares of the features' total variance
SIGNIFICANCE = 3.0  # standard errors, since the penalty and the slope are chosen on the same scores
LEAST_GAIN = 5.0  # in log-likelihood
USUAL_VOTES, VOTES_SPREAD, MOST_VOTES = 3.0, 0.7, 6.0  # a log-normal prior on the picture's worth, and its limit


def learn_evidence(counts: Floats, features: Floats, groups: Sequence[str]) -> PictureEvidence:
    """`counts` is images × levels, of votes. All three have a row per image, read or not, in an order that is fixed."""
    totals, group, given = counts.sum(axis=1, keepdims=True), numbered(groups), counts.sum(axis=0) > 0
    if len(set(group[totals[:, 0] > 0])) < FEWEST_GROUPS:
        return PictureEvidence.none(counts.shape, TOO_FEW)
    votes = counts[:, given]
    weighted = votes / design_effect(totals)
    usual = weighted.sum(axis=0) / weighted.sum()

    candidates = _out_of_fold(features, votes / np.maximum(totals, 1), weighted.sum(axis=1), _folds(group))
    log_chances = max((_calibrated(each, weighted, usual) for each in candidates), key=lambda p: (weighted * p).sum())
    gains = (weighted * (log_chances - np.log(usual))).sum(axis=1)
    spread = np.bincount(group, gains - gains.sum() * weighted.sum(axis=1) / weighted.sum())
    if gains.sum() <= max(SIGNIFICANCE * np.sqrt(spread @ spread), LEAST_GAIN):
        return PictureEvidence.none(counts.shape, TELLS_NOTHING)

    chances = np.exp(log_chances)
    worth = round(_worth(votes, chances), 2)
    scores = np.zeros(counts.shape)
    # The votes already carry how common each answer is, so only what sets this picture apart is added.
    scores[:, given] = worth * log_odds_per_vote(votes, np.ones(len(votes)), len(usual)) * (chances - usual)
    return PictureEvidence(scores.round(DECIMALS), worth)


def _folds(group: np.ndarray) -> np.ndarray:
    """Groups are dealt out as they first appear, so that their names play no part."""
    _groups, first, member = np.unique(group, return_index=True, return_inverse=True)
    return first.argsort().argsort()[member] % FOLDS


def _out_of_fold(features: Floats, shares: Floats, weights: Floats, fold: np.ndarray) -> Floats:
    """Penalties × images × levels: ridge regression of the vote shares, less their mean in the other folds."""
    features = (features - features.mean(axis=0)).astype(float)
    scaled = features * weights[:, None]
    gram, variance = scaled.T @ features, max(features.var(axis=0).sum(), 1e-12)
    scores = np.zeros((len(PENALTIES), *shares.shape))
    for left_out in (fold == each for each in range(FOLDS)):
        others = weights * ~left_out
        centre, mean = others @ features / others.sum(), others @ shares / others.sum()
        own = gram - scaled[left_out].T @ features[left_out] - others.sum() * np.outer(centre, centre)
        strengths, axes = np.linalg.eigh(own)
        moments = axes.T @ (features.T @ ((shares - mean) * others[:, None]))
        turned = (features[left_out] - centre) @ axes
        for at, penalty in enumerate(PENALTIES):
            scores[at, left_out] = turned @ (moments / (strengths[:, None] + penalty * variance * others.sum()))
    return scores


def _calibrated(scores: Floats, weighted: Floats, usual: Floats) -> Floats:
    """The log-chance of each vote: a softmax with one slope, never negative, and a shift for each answer."""
    from scipy.optimize import minimize  # large, and the web server loads this module

    scores, totals = scores / max(scores.std(), 1e-12), weighted.sum(axis=1, keepdims=True)

    def chances(line: Floats) -> Floats:
        return log_softmax(line[0] * scores + line[1:], axis=1)

    def loss(line: Floats) -> tuple[float, Floats]:
        logs = chances(line)
        excess = (totals * np.exp(logs) - weighted) / totals.sum()
        return -(weighted * logs).sum() / totals.sum(), np.append((excess * scores).sum(), excess.sum(axis=0))

    bounds = [(0, 10), *[(None, None)] * len(usual)]
    return chances(minimize(loss, np.append(0.0, np.log(usual)), jac=True, method="L-BFGS-B", bounds=bounds).x)


def _worth(votes: Floats, chances: Floats) -> float:
    """In votes: the concentration of a Dirichlet-multinomial model of the votes, around what the picture predicts."""
    from scipy.optimize import minimize_scalar

    totals, expected = votes.sum(axis=1), np.maximum(chances, 1e-9)

    def loss(log_worth: float) -> float:
        worth = np.exp(log_worth)
        fit = (gammaln(worth) - gammaln(worth + totals)).sum()
        fit += (gammaln(worth * expected + votes) - gammaln(worth * expected)).sum()
        return float(((log_worth - np.log(USUAL_VOTES)) / VOTES_SPREAD) ** 2 / 2 - fit)

    return float(np.exp(minimize_scalar(loss, bounds=(np.log(0.1), np.log(MOST_VOTES)), method="bounded").x))
