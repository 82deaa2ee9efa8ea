"""What a model is asked to learn: the chance of "yes" for each binary question, or NaN where nobody knows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.labels import UNANSWERED, LabelSet
from concordance.protocol import Protocol, Question
from concordance.report.language import gettext


@dataclass(frozen=True, eq=False)
class Targets:
    """`answers` (0, 1 or NaN) and `chances` (soft where the ground truth has probabilities) are images × questions."""

    protocol: Protocol
    answers: NDArray[np.float64]
    chances: NDArray[np.float64]

    def __getitem__(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "Targets":
        return Targets(self.protocol, self.answers[rows], self.chances[rows])

    def column(self, key: str) -> NDArray[np.float64]:
        return self.answers[:, self.protocol.index(key)]

    def filled_from(self, other: "Targets") -> "Targets":
        gaps = np.isnan(self.answers)
        answers, chances = np.where(gaps, other.answers, self.answers), np.where(gaps, other.chances, self.chances)
        return Targets(self.protocol, answers, chances)

    def hardened(self) -> "Targets":
        return replace(self, chances=self.answers)

    def only(self, keys: Sequence[str]) -> "Targets":
        """These questions, in this order."""
        columns = [self.protocol.index(key) for key in keys]
        protocol = replace(
            self.protocol,
            questions=tuple(self.protocol.questions[column] for column in columns),
            diagnosis=self.protocol.diagnosis if self.protocol.diagnosis in keys else None,
        )
        return Targets(protocol, self.answers[:, columns], self.chances[:, columns])


def outputs(protocol: Protocol) -> list[tuple[Question, str, int]]:
    """Each binary output, with the key and the level that it stands for. A diagnosis of many answers gives one each."""
    found = []
    for question in protocol.questions:
        if question.answers.are_yes_or_no:
            found.append((question, question.key, 1))
        elif question.key == protocol.diagnosis:
            found += [
                (Question(f"{question.key}={level}", label=f"{question.written_title}: {level}"), question.key, code)
                for code, level in enumerate(question.levels)
            ]
    if not found:
        raise InputError(
            gettext("There is nothing to learn: a model needs a yes-or-no question or a diagnosis, and %s is neither.")
            % ", ".join(protocol.keys)
        )
    return found


def targets_for(truth: LabelSet, images: Sequence[str], protocol: Protocol | None = None) -> Targets:
    """A row for each of `images`. Blanks, ties, "cannot assess" and what `truth` does not cover are unknown."""
    protocol = protocol or truth.protocol
    wanted = outputs(protocol)
    row_of = {image: row for row, image in enumerate(truth.images)}
    rows = np.array([row_of.get(image, -1) for image in images], dtype=np.intp)
    answers, chances = np.full((2, len(images), len(wanted)), np.nan)

    for column, (_, key, code) in enumerate(wanted):
        if key not in truth.protocol.keys:
            continue
        source = truth.protocol.index(key)
        given = np.append(truth.answers[:, source], UNANSWERED)[rows]
        sureness = np.ones(len(rows))
        if truth.probability is not None:
            sureness = np.nan_to_num(np.append(truth.probability[:, source], 1)[rows], nan=1)
        others = max(len(protocol.question(key).levels) - 1, 1)
        known = given >= 0
        answers[known, column] = given[known] == code
        chances[known, column] = np.where(given == code, sureness, (1 - sureness) / others)[known]

    questions = tuple(question for question, _, _ in wanted)
    diagnosis = protocol.diagnosis if any(question.key == protocol.diagnosis for question in questions) else None
    return Targets(Protocol(questions, protocol.name, diagnosis), answers, chances)
