"""Every round of a study, read at one revision, and its readings as ratings against the reference."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotations.consensus import predictions
from annotations.consensus.models import PredictionSet
from annotations.database import consistent_read
from annotations.rounds.choices import Choices, Field
from annotations.studies import fields
from annotations.studies.models import Advice, AdviceKind, Round, Study
from annotations.studies.rounds import rounds_of, truth_round
from annotations.studies.snapshot import Snapshot, take_snapshot
from annotations.studies.split_groups import groups_of
from concordance.clusters import numbered
from concordance.intervals import Floats
from concordance.labels import UNANSWERED, Codes
from concordance.readers.from_tables import chance_of_any, model_reads
from concordance.readers.ratings import UNKNOWN, Ratings, Reads, reads_by, signed
from concordance.tables import natural_key
from concordance.votes import Mask


@dataclass(frozen=True, eq=False)
class Material:
    """The snapshots name the same images and raters. `values` are by image, or by rater."""

    study: Study
    snapshots: Mapping[Round, Snapshot]
    clusters: NDArray[np.intp]
    advice: Mapping[Round, Mapping[int, Any]]
    models: list[PredictionSet]
    values: Mapping[Field, list[str]]

    @property
    def of_truth_round(self) -> Snapshot:
        return self.snapshots[truth_round(self.study)]

    def reference(self, key: str) -> Codes:
        """By image."""
        snapshot = self.of_truth_round
        codes, known = np.full(len(snapshot.image_ids), UNANSWERED), snapshot.reference
        if known:
            row_of = {name: row for row, name in enumerate(snapshot.labels.images)}
            codes[[row_of[name] for name in known.images]] = known.answers[:, known.protocol.index(key)]
        return codes


def read_material(study_id: int, by: list[Field]) -> Material:
    with consistent_read():
        study = Study.objects.get(pk=study_id)
        snapshots = {each: take_snapshot(study_id, each) for each in rounds_of(study)}
        first = next(iter(snapshots.values()))
        image_ids, group_of = first.image_ids.tolist(), groups_of(study)
        members, values = study.members.select_related("panel").in_bulk(first.member_ids), {}
        for each in by:
            if each.of_raters:
                values[each] = [fields.rater_values(members[pk]).get(each.name, "") for pk in first.member_ids]
            else:
                known = fields.case_values(study, each.name)
                values[each] = [known.get(pk, "") for pk in image_ids]
        advised = (each for each in snapshots if each.advice == AdviceKind.MODEL)
        advice = {each: dict(Advice.objects.filter(round=each).values_list("image", "shown")) for each in advised}
        models = list(study.prediction_sets.order_by("name"))
    return Material(study, snapshots, numbered([group_of[pk] for pk in image_ids]), advice, models, values)


class Scoring:
    """How answers become scores and calls, under `choices` that have their defaults."""

    def __init__(self, material: Material, choices: Choices) -> None:
        self.material, self.choices, self.protocol = material, choices, material.study.protocol
        self.question, self.column = self.protocol.question(choices.question), self.protocol.index(choices.question)
        self.positive = [self.question.levels.index(level) for level in choices.positive]
        self.reference = material.reference(choices.question)
        self.truth = np.where(self.reference >= 0, np.isin(self.reference, self.positive), UNKNOWN).astype(np.int8)
        self.is_answered = any((each.labels.answers[:, self.column] >= 0).any() for each in material.snapshots.values())

    def ratings(self, names: Mapping[int, str]) -> Ratings:
        """`names` are the raters', by member id. A round in which nobody has read such a case yet is left out."""
        rounds = {
            each.key: own
            for each, snapshot in self.material.snapshots.items()
            if (own := self._by_rater(snapshot, names))
        }
        models = {stored.name: reads for stored in self.material.models if (reads := self._model(stored))}
        advice = {each.key: self._was_right(shown) for each, shown in self.material.advice.items()}
        has_calls = self.is_answered or self.choices.threshold is not None
        return Ratings(self.truth, self.material.clusters, rounds, models, advice, has_calls)

    def _by_rater(self, snapshot: Snapshot, names: Mapping[int, str]) -> dict[str, Reads]:
        labels = snapshot.labels
        answers = labels.answers[:, self.column]
        called, right, given = np.isin(answers, self.positive), answers == self.reference[labels.image], answers >= 0
        score = self._score(snapshot, called)
        if self.choices.threshold is not None:
            called = score >= self.choices.threshold
            right = called == (self.truth[labels.image] == 1)
        usable = np.isfinite(score) & (given | (self.choices.threshold is not None) | (not self.is_answered))
        kept = usable & (labels.occasion == 0) & labels.is_person[labels.rater] & (self.truth[labels.image] != UNKNOWN)
        every = Reads(labels.image, score, called, right).only(kept)
        found = {names[snapshot.member_ids[rater]]: reads for rater, reads in reads_by(labels.rater[kept], every)}
        return dict(sorted(found.items(), key=lambda each: natural_key(each[0])))

    def _score(self, snapshot: Snapshot, called: Mask) -> Floats:
        """NaN where a rating is missing. A grade is its place on the scale, from 1."""
        if self.choices.rating:
            kind, column = self.protocol.question(self.choices.rating).answers, self.protocol.index(self.choices.rating)
            codes, of_reading = np.unique(snapshot.labels.answers[:, column], return_inverse=True)
            values = [
                np.nan if code < 0 else code + 1 if kind.are_categories else kind.value(code) for code in codes.tolist()
            ]
            return np.array(values, dtype=float)[of_reading]
        if self.question.answers.are_grades:
            return snapshot.labels.answers[:, self.column].astype(float)
        grades = snapshot.confidence.get(self.choices.question, np.ones(len(called)))
        return signed(called, np.maximum(grades, 1).astype(float))

    def _model(self, stored: PredictionSet) -> Reads | None:
        keys, by_number = predictions.answers_of(stored, self.protocol)
        if self.choices.question not in keys:
            return None
        numbers = self.material.of_truth_round.numbers
        rows = np.where(numbers < len(by_number), numbers, 0)  # row 0 is no image's
        answers = by_number[rows, self.column]
        chance = chance_of_any(predictions.chances_of(stored, self.choices.question), self.choices.positive)[rows]
        reads = model_reads(answers >= 0, np.isin(answers, self.positive), chance, self.truth)
        return reads if len(reads.image) else None

    def _was_right(self, advice: Mapping[int, Any]) -> NDArray[np.int8]:
        said = [advice.get(pk, {}).get(self.choices.question) for pk in self.material.of_truth_round.image_ids.tolist()]
        codes = np.array([self.question.answers.parse(each["answer"]) if each else UNANSWERED for each in said])
        return np.where((codes >= 0) & (self.reference >= 0), codes == self.reference, UNKNOWN).astype(np.int8)
