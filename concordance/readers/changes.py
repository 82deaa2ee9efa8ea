"""Who changed their answer between rounds, and what a design lacks."""

from functools import reduce

import numpy as np

from concordance.readers.ratings import Ratings
from concordance.readers.results import Changes, Gap, Moves
from concordance.votes import Mask


def changes_between(ratings: Ratings, first: str, second: str) -> Changes:
    """On the cases that a rater read in both."""
    earlier, later = ratings.rounds[first], ratings.rounds[second]
    pairs = {
        rater: (reads.on(later[rater].image), later[rater].on(reads.image))
        for rater, reads in earlier.items()
        if rater in later
    }
    pairs = {rater: both for rater, both in pairs.items() if len(both[0].image)}
    before, after = (np.concatenate([np.zeros(0, bool), *(both[at].right for both in pairs.values())]) for at in (0, 1))
    by_advice: list[Moves | None] = [None, None]
    if second in ratings.advice and pairs:
        advice = ratings.advice[second][np.concatenate([both[0].image for both in pairs.values()])]
        by_advice = [_moves(before[advice == was_right], after[advice == was_right]) for was_right in (1, 0)]
    raters = {rater: _moves(one.right, other.right) for rater, (one, other) in pairs.items()}
    return Changes(first, second, _moves(before, after), raters, *by_advice)


def _moves(before: Mask, after: Mask) -> Moves:
    kinds = (before & after, ~before & after, before & ~after, ~before & ~after)
    return Moves(*(int(kind.sum()) for kind in kinds))


def gaps_in(ratings: Ratings) -> list[Gap]:
    gaps = []
    for rater in ratings.raters:
        read = {name: own[rater].image for name, own in ratings.rounds.items() if rater in own}
        every = len(reduce(np.union1d, read.values()))
        for name in ratings.rounds:
            if lacking := every - len(read.get(name, ())):
                gaps.append(Gap(rater, name, lacking, has_none=name not in read))
    return gaps
