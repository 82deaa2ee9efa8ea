"""Where one rater's answers differ from the ground truth."""

from dataclasses import dataclass

import numpy as np

from concordance.labels import Codes
from concordance.protocol import Protocol, Question
from concordance.truth.inference import SINGLE


@dataclass(frozen=True, eq=False)
class OwnAnswers:
    """Arrays of images × questions. `agreeing` of the `voters` gave the final answer."""

    numbers: np.ndarray
    own: Codes
    consensus: Codes
    status: np.ndarray
    agreeing: np.ndarray
    voters: np.ndarray

    @property
    def compared(self) -> np.ndarray:
        """A tie has no answer to differ from, and an answer that stands alone is no consensus."""
        return (self.own >= 0) & (self.consensus >= 0) & (self.status != SINGLE)

    @property
    def differs(self) -> np.ndarray:
        return self.compared & (self.own != self.consensus)

    def differing_rows(self, column: int | None = None) -> list[int]:
        """The images that differ on this question, or on any. Those with most differences come first."""
        differs = self.differs
        rows = np.flatnonzero(differs.any(axis=1) if column is None else differs[:, column])
        return rows[np.argsort(-differs[rows].sum(axis=1), kind="stable")].tolist()

    def tallies(self, protocol: Protocol) -> list["Tally"]:
        """One for each question whose answers are categories."""
        higher = self.differs & (self.own > self.consensus)
        counts = (cells.sum(axis=0).tolist() for cells in (self.compared, self.differs, higher))
        rows = zip(protocol.questions, *counts, strict=True)
        return [Tally(*row) for row in rows if row[0].answers.are_categories]


@dataclass(frozen=True)
class Tally:
    """`higher` counts the rater's answers above the consensus: for a binary question, marked where it is not."""

    question: Question
    compared: int
    differed: int
    higher: int

    @property
    def lower(self) -> int:
        return self.differed - self.higher


def count_support(image: np.ndarray, answers: Codes, truth: Codes) -> tuple[np.ndarray, np.ndarray]:
    """How many readings gave each true answer, and how many gave any. `image` is each reading's row in `truth`."""
    agreeing, voters = np.zeros((2, *truth.shape), dtype=np.int16)
    np.add.at(agreeing, image, answers == truth[image])
    np.add.at(voters, image, answers >= 0)
    return agreeing, voters
