"""Answers as arrays. A cell holds a code, which `question.answers` reads: for categories, the index of a level."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.protocol import Protocol
from concordance.protocol.codes import CANNOT_ASSESS, UNANSWERED
from concordance.report.language import gettext as _

Codes = NDArray[np.signedinteger]  # of `Protocol.code_type`, when there is a column for each question
Indices = NDArray[np.int32]
_ANONYMOUS = re.compile(r"\(vote [0-9]+\)")


def anonymous_rater(place: int) -> str:
    """The name of a place among an image's votes, in a table that counts votes and does not say whose they are."""
    return f"(vote {place})"


def is_anonymous(rater: str) -> bool:
    return bool(_ANONYMOUS.fullmatch(rater))


@dataclass(frozen=True, eq=False)
class Labels:
    """Readings, a row each, in any order. (image, rater, occasion) is unique.

    `image` and `rater` index the name tuples, which may name some with no readings. `occasion` is 0 for a first
    reading and counts up for repeats. `answers` has a column per question of the protocol.
    """

    protocol: Protocol
    images: tuple[str, ...]
    raters: tuple[str, ...]
    image: Indices
    rater: Indices
    occasion: Indices
    answers: Codes

    @cached_property
    def is_person(self) -> NDArray[np.bool_]:
        """By rater. The others are anonymous: their votes count, and nothing can be said about them."""
        return np.array([not is_anonymous(rater) for rater in self.raters], dtype=bool)


@dataclass(frozen=True, eq=False)
class LabelSet:
    """One answer per image and question: a reference, a consensus, one rater's answers or a model's predictions.

    `answers` is images × questions. `probability`, where known, is that of the answer given, in the same shape.
    `classes` has, for a question whose table had a column per class, each answer's probability by image.
    """

    protocol: Protocol
    images: tuple[str, ...]
    answers: Codes
    probability: NDArray[np.float64] | None = None
    classes: Mapping[str, Mapping[str, NDArray[np.float64]]] = field(default_factory=dict)

    def chances(self, key: str) -> dict[str, NDArray[np.float64]]:
        """By answer and image, its probability, or NaN where that is not known."""
        levels, at, own = self.protocol.question(key).levels, self.protocol.index(key), self.classes.get(key)
        if own:
            lacking = 0.0 if set(own) <= set(levels) else np.nan  # it may be the class that was not recognised
            return {**dict.fromkeys(levels, np.full(len(self.images), lacking)), **own}
        given = np.full(len(self.images), np.nan) if self.probability is None else self.probability[:, at]
        other = 1 - given if len(levels) == 2 else np.nan
        return {level: np.where(self.answers[:, at] == code, given, other) for code, level in enumerate(levels)}


def codeword(protocol: Protocol, answers: Sequence[int] | Codes) -> str:
    """One row's criteria as text.

    Args:
        protocol: Says which questions are criteria, and their order.
        answers: A code for each question of the protocol.

    Returns:
        Such as `0110001`, with `?` for "cannot assess" and `-` for unanswered.
    """
    symbols = {0: "0", 1: "1", CANNOT_ASSESS: "?", UNANSWERED: "-"}
    return "".join(
        symbols[code] for question, code in zip(protocol.questions, answers, strict=True) if question.criterion
    )


def rater_label_set(labels: Labels, rater: str) -> LabelSet:
    """One rater's first readings.

    Args:
        labels: The readings.
        rater: One of `labels.raters`.

    Returns:
        A row for each image, with UNANSWERED where they have not read it.
    """
    if rater not in labels.raters or is_anonymous(rater):
        raise InputError(_("There is no rater %s.") % rater)
    own = (labels.rater == labels.raters.index(rater)) & (labels.occasion == 0)
    answers = np.full((len(labels.images), len(labels.protocol.questions)), UNANSWERED, dtype=labels.protocol.code_type)
    answers[labels.image[own]] = labels.answers[own]
    return LabelSet(labels.protocol, labels.images, answers)
