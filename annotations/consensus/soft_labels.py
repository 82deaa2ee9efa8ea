"""Every answer's probability and votes, and ISIC's one-hot layout, as exports and releases give them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from annotations.consensus.final_consensus import Truth
from concordance.errors import InputError
from concordance.intervals import Floats
from concordance.protocol import Protocol, Question
from concordance.tables.headers import BY_ANSWER_MARKS, MOST_ANSWER_COLUMNS
from concordance.truth.inference import ADJUDICATED, UNREAD

ISIC_CLASSES = ("MEL", "NV", "BCC", "AKIEC", "BKL", "DF", "VASC")
ROWS_AT_ONCE = 2000


def spelt_out(protocol: Protocol) -> list[Question]:
    """The questions that get columns for each answer: all, unless a table could not be read back."""
    totals = accumulate(len(question.levels) for question in protocol.categorical)
    return [each for each, total in zip(protocol.categorical, totals, strict=True) if total <= MOST_ANSWER_COLUMNS]


def soft_columns(protocol: Protocol) -> list[str]:
    return [
        f"{each.key}{mark}{level}" for mark in BY_ANSWER_MARKS for each in spelt_out(protocol) for level in each.levels
    ]


@dataclass(frozen=True, eq=False)
class SoftLabels:
    """By question, images × levels. `chances` are those of the final truth, and NaN where it is unread."""

    protocol: Protocol
    chances: Mapping[str, Floats]
    votes: Mapping[str, np.ndarray]

    @classmethod
    def of(
        cls, protocol: Protocol, truth: Truth, posteriors: Mapping[str, Floats], votes: Mapping[str, Floats]
    ) -> "SoftLabels":
        chances = {}
        for key, inferred in posteriors.items():
            answer, status = (array[:, [protocol.index(key)]] for array in (truth.answers, truth.status))
            decided = answer == np.arange(inferred.shape[1])
            chances[key] = np.select([status == ADJUDICATED, status == UNREAD], [decided, np.nan], inferred).round(6)
        return cls(protocol, chances, {key: counts.astype(np.int32) for key, counts in votes.items()})

    def cells(self, images: int) -> Iterator[list[Any]]:
        """For each image, under `soft_columns`."""
        keys = [question.key for question in spelt_out(self.protocol)]
        for start in range(0, images, ROWS_AT_ONCE):
            rows, none = slice(start, start + ROWS_AT_ONCE), np.empty((min(ROWS_AT_ONCE, images - start), 0), np.int32)
            chances, votes = (np.hstack([none, *(by[key][rows] for key in keys)]) for by in (self.chances, self.votes))
            shown = chances.astype(object)
            shown[np.isnan(chances)] = None
            yield from np.hstack([shown, votes.astype(object)]).tolist()


def one_hot_question(protocol: Protocol, key: str | None = None) -> Question | None:
    """By default the diagnosis, or else the only question that has a choice of answers."""
    if key and protocol.question(key) not in protocol.categorical:
        raise InputError(_("%s has no choice of answers, so it has no one-hot layout.") % key)
    chosen = [each for each in protocol.categorical if (key or protocol.diagnosis) in (None, each.key)]
    return chosen[0] if len(chosen) == 1 else None


def one_hot_rows(question: Question, answers: Iterable[tuple[str, int]]) -> Iterator[Sequence[str]]:
    """A header, and a row for each image that has an answer. ISIC's own seven classes take its names and order."""
    names, upper = dict(enumerate(question.levels)), [level.upper() for level in question.levels]
    if question.answers.are_yes_or_no:
        names = {1: question.key, 0: f"not_{question.key}"}
    elif sorted(upper) == sorted(ISIC_CLASSES):
        names = {upper.index(name): name for name in ISIC_CLASSES}
    yield ["image", *names.values()]
    for image, answer in answers:
        if answer >= 0:
            yield [image, *("1.0" if code == answer else "0.0" for code in names)]
