"""The counts that a study's figures come from. Each is a sum over images, so images can be added and taken out."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from itertools import combinations
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from concordance.agreement import hamming
from concordance.agreement.cohen import count_pairs
from concordance.agreement.stances import Splits, Stances
from concordance.analysis.material import Material
from concordance.counts import Counts
from concordance.labels import CANNOT_ASSESS, UNANSWERED, Codes
from concordance.packing import pack_counts, unpack_counts
from concordance.truth.accuracy import count_confusions
from concordance.truth.inference import STATUSES, Method, methods_beside
from concordance.votes import Votes, collect_votes


class Answered(Protocol):
    """One method's answer and status for each image."""

    @property
    def answers(self) -> Codes: ...

    @property
    def status(self) -> NDArray[np.int8]: ...


@dataclass(frozen=True, eq=False)
class _Sums:
    def _parts(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __add__(self, other: Self) -> Self:
        return replace(self, **{name: part + getattr(other, name) for name, part in self._parts().items()})

    def __sub__(self, other: Self) -> Self:
        return self + replace(other, **{name: -part for name, part in other._parts().items()})

    def tables(self) -> dict[str, Counts]:
        return self._parts()

    def to_bytes(self) -> bytes:
        return pack_counts(self.tables())


@dataclass(frozen=True, eq=False)
class QuestionCounts(_Sums):
    """Of one question whose answers are categories."""

    stances: Stances
    pairs: Counts  # by pair and their two answers
    retest: Counts  # by rater and their two answers
    given: Counts  # by rater and code, from "cannot assess" up
    against_consensus: Counts
    against_reference: Counts
    verdicts: Counts  # by method, whether a reference decides it, status, and answer from none up

    @classmethod
    def of(cls, material: Material, column: int, votes: Votes, truths: Mapping[Method, Answered]) -> "QuestionCounts":
        """`votes` are the question's first readings."""
        labels, question = material.labels, material.labels.protocol.questions[column]
        raters, levels = len(labels.raters), len(question.levels)
        if material.compared is not material.first:
            votes = collect_votes(labels, column, material.compared)
        named = votes if material.paired is material.compared else collect_votes(labels, column, material.paired)
        given = np.where(material.first, labels.answers[:, column], np.int16(UNANSWERED))
        compared = np.where(material.compared, given, np.int16(UNANSWERED))
        truth = truths[material.method].answers[labels.image]

        against_reference = Counts.empty((raters, levels + 1, levels + 1))
        if reference := material.reference.get(question.key):
            known = reference.answers[labels.image]
            against_reference = count_confusions(labels.rater, raters, given, known, len(reference.levels))
        is_anchored = material.anchors.get(question.key, np.full(len(labels.images), UNANSWERED)) >= 0
        methods = methods_beside(material.method)
        verdicts = Counts.empty((len(methods), 2, len(STATUSES), levels + 1))
        for at, method in enumerate(methods):
            cell = (np.full(len(is_anchored), at), is_anchored, truths[method].status, truths[method].answers + 1)
            verdicts += Counts.of(cell, verdicts.shape)
        return cls(
            stances=Stances.of(votes),
            pairs=count_pairs(named),
            retest=material.retest.count(column),
            given=Counts.of((labels.rater, given - CANNOT_ASSESS), (raters, levels - CANNOT_ASSESS)),
            against_consensus=count_confusions(labels.rater, raters, compared, truth, levels),
            against_reference=against_reference,
            verdicts=verdicts,
        )

    def tables(self) -> dict[str, Counts]:
        votes, images = self.stances.splits
        return self._parts() | {
            "stances": self.stances.table,
            "splits": Counts.from_dense(votes),
            "images": Counts.from_dense(images),
        }

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> "QuestionCounts":
        tables = unpack_counts(data)
        splits = Splits(tables.pop("splits").dense(), tables.pop("images").dense())
        return cls(Stances(splits, tables.pop("stances")), **tables)


@dataclass(frozen=True, eq=False)
class StudyCounts(_Sums):
    """Of what spans the questions."""

    images: Counts  # by whether it has been read
    readings: Counts  # by rater, and whether it is a repeat
    shared: Counts  # by pair
    between_raters: Counts  # by pair and Hamming distance
    raters_to_truths: Counts  # by method × raters + rater, and distance
    between_truths: Counts  # by pair of methods, and distance

    @classmethod
    def of(cls, material: Material, truths: Mapping[Method, Answered]) -> "StudyCounts":
        labels, raters = material.labels, len(material.labels.raters)
        words = hamming.Codewords.of(labels.protocol, labels.answers)
        methods = methods_beside(material.method)
        true_words = {method: hamming.Codewords.of(labels.protocol, truths[method].answers) for method in methods}
        to_truths = [hamming.raters_to_truth(labels, words, material.compared, each) for each in true_words.values()]
        between = np.array([true_words[a].histogram(true_words[b]) for a, b in combinations(methods, 2)])
        return cls(
            images=Counts.of((np.bincount(labels.image, minlength=len(labels.images)) > 0,), (2,)),
            readings=Counts.of((labels.rater, ~material.first), (raters, 2)),
            shared=material.shared,
            between_raters=hamming.between_raters(labels, words, material.paired),
            raters_to_truths=Counts.from_dense(np.concatenate([each.dense() for each in to_truths])),
            between_truths=Counts.from_dense(between),
        )

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> "StudyCounts":
        return cls(**unpack_counts(data))
