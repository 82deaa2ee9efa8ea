"""Adaptive reading: ask for another reading only while the consensus is uncertain."""

import numpy as np
from numpy.typing import NDArray

from concordance.intervals import Floats
from concordance.labels import Labels
from concordance.truth.inference import OVERRULED, SPLIT, TIE, UNREAD

WITHOUT_MAJORITY = (TIE, SPLIT, OVERRULED)  # in the order that an adjudicator gets them


def lacks_majority(status: NDArray[np.int8], certainty: Floats) -> NDArray[np.bool_]:
    """Answers that the votes do not bear out, unless a reference settles them."""
    return np.isin(status, WITHOUT_MAJORITY) & (certainty < 1)


def readings_wanted(
    labels: Labels,
    status: NDArray[np.int8],
    certainty: Floats,
    *,
    least: int,
    enough: float,
    question: str | None = None,
) -> NDArray[np.int64]:
    """How many readings each image should have in all: at least `least`, then one more than now while in doubt.

    `status` and `certainty` are images × questions, the second as `truth.certainty_of` gives it. An image is in doubt
    while the answer to `question`, or else to any that every rater must answer, lacks a majority or is less certain
    than `enough`. An answer that has no probability is in doubt only while nobody has given it.
    """
    protocol = labels.protocol
    required = [column for column, asked in enumerate(protocol.questions) if asked.required and not asked.only_if]
    columns = [protocol.index(question)] if question else required
    doubtful = (status == UNREAD) | lacks_majority(status, certainty) | (certainty < enough)
    read = np.bincount(labels.image[labels.occasion == 0], minlength=len(labels.images))
    return np.maximum(least, read + doubtful[:, columns].any(axis=1))
