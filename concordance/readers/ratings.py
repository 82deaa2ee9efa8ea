"""What a reader study's accuracy is worked out from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from concordance.intervals import Floats
from concordance.labels import Indices
from concordance.votes import Mask

Measure = Literal["auc", "sensitivity", "specificity", "balanced_accuracy"]
MEASURES: tuple[Measure, ...] = ("auc", "sensitivity", "specificity", "balanced_accuracy")
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Reads:
    """One reader's answers in one round, or a model's, in order of `image`.

    A higher `score` leans further to positive. `called` is whether they said positive, and `right` whether their answer
    was the true one, which among several diagnoses asks more.
    """

    image: Indices
    score: Floats
    called: Mask
    right: Mask

    def only(self, kept: Mask) -> "Reads":
        return Reads(self.image[kept], self.score[kept], self.called[kept], self.right[kept])

    def on(self, images: Indices) -> "Reads":
        return self.only(np.isin(self.image, images))


def reads_by(owner: NDArray[np.integer], every: Reads) -> Iterator[tuple[int, Reads]]:
    """Each owner's own rows of `every`, which may be in any order."""
    order = np.lexsort((every.image, owner))
    owners, starts = np.unique(owner[order], return_index=True)
    for number, rows in zip(owners.tolist(), np.split(order, starts[1:]), strict=False):
        yield number, Reads(every.image[rows], every.score[rows], every.called[rows], every.right[rows])


@dataclass(frozen=True, eq=False)
class Ratings:
    """`rounds` holds each rater's reads by round. They cover only images whose `truth` is 1 or 0, not UNKNOWN.

    Images with the same `cluster` show one lesion or patient. `advice` says, by round and image, whether what raters
    were shown was right (1), wrong (0) or UNKNOWN. Without `has_calls` there are only scores.
    """

    truth: NDArray[np.int8]
    cluster: NDArray[np.intp]
    rounds: Mapping[str, Mapping[str, Reads]]
    models: Mapping[str, Reads] = field(default_factory=dict)
    advice: Mapping[str, NDArray[np.int8]] = field(default_factory=dict)
    has_calls: bool = True

    @property
    def raters(self) -> list[str]:
        return list(dict.fromkeys(rater for own in self.rounds.values() for rater in own))

    @property
    def is_graded(self) -> bool:
        """Whether any rater's scores say more than their calls."""
        every = (reads for own in self.rounds.values() for reads in own.values())
        return not self.has_calls or any(has_grades(reads) for reads in every)

    def among(self, images: Mask | None = None, raters: frozenset[str] | None = None) -> "Ratings":
        rounds = {
            name: {
                rater: reads if images is None else reads.only(images[reads.image])
                for rater, reads in own.items()
                if raters is None or rater in raters
            }
            for name, own in self.rounds.items()
        }
        return replace(self, rounds=rounds)


def has_grades(reads: Reads) -> bool:
    return any(len(np.unique(reads.score[side])) > 1 for side in (reads.called, ~reads.called))


def signed(called: Mask, sureness: Floats) -> Floats:
    """A score from a call and the confidence in it: a sure "no" is lowest, and a sure "yes" highest."""
    return np.where(called, sureness, -sureness)
