"""What a vote count alone says: the chance of each answer when all raters are taken to be equally good.

It has one number to learn, so it holds in a pilot, where a model of each rater would fit noise. It never goes against
the majority.
"""

import math

import numpy as np
from scipy.special import softmax

from concordance.intervals import Floats
from concordance.votes import Votes

EXPECTED_ACCURACY, EXPECTED_IMAGES = 0.8, 5.0  # the prior on how often a rater is right, and its weight in images
LEAST_AGREEMENT = 0.01  # beyond chance, so that a vote always counts for its own answer
RARITY_LIMIT = 0.75  # in votes: the most that an answer loses for being rare
SHARED_ERROR = 0.2  # the correlation of raters' errors that agreement cannot reveal


def design_effect(answers: Floats) -> Floats:
    """Kish (1965): how far this many answers overstate their evidence, since an image can mislead everyone."""
    return 1 + SHARED_ERROR * (answers - 1)


def vote_odds(votes: Votes, lean: float = 0.0) -> Floats:
    """Posteriors, patterns × levels. Answers with equal votes get equal chances, but for `lean` of their rarity."""
    if votes.levels == 1 or not len(votes.weight):
        return np.ones_like(votes.counts)
    given = votes.weight @ (votes.counts / votes.totals[:, None])
    possible = given > 0 if np.count_nonzero(given) > 1 else np.ones(votes.levels, dtype=bool)
    per_vote = log_odds_per_vote(votes.counts, votes.weight, int(possible.sum()))
    rarity = np.minimum(np.log((given.max() + 1) / (given + 1)), RARITY_LIMIT * per_vote)
    scores = (per_vote * votes.counts - rarity) / design_effect(votes.totals)[:, None]
    # Doctors' errors fall on a look-alike, not on every answer alike. So those with no vote make one rival together.
    unvoted = possible & (votes.counts == 0)
    scores -= unvoted * np.log(np.maximum(unvoted.sum(axis=1, keepdims=True), 1))
    odds = softmax(np.where(possible, scores, -np.inf), axis=1)

    leading = votes.leading
    levelled = (odds * leading).sum(axis=1, keepdims=True) / leading.sum(axis=1, keepdims=True)
    odds = np.where(leading, (1 - lean) * levelled + lean * odds, odds)
    return votes.with_known(odds)


def log_odds_per_vote(counts: Floats, weight: Floats, answers: int) -> float:
    """From how often raters would have to know the answer, and guess otherwise, to agree as often as these do."""
    totals = counts @ np.ones(counts.shape[1])
    shared = totals > 1
    counts, totals, weight = counts[shared], totals[shared], weight[shared]
    agreeing = ((counts * (counts - 1)).sum(axis=1) / (totals * (totals - 1))) @ weight
    expected = EXPECTED_ACCURACY**2 + (1 - EXPECTED_ACCURACY) ** 2 / (answers - 1)
    agreement = (agreeing + EXPECTED_IMAGES * expected) / (weight.sum() + EXPECTED_IMAGES)
    chance = 1 / answers
    knowing = math.sqrt(max(agreement - chance, LEAST_AGREEMENT) / (1 - chance))
    return math.log((1 + knowing) / (1 - knowing))
