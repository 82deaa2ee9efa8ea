"""A study as it is published: one snapshot, under pseudonyms, analysed afresh. Releases and the report share it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from annotations.consensus import final_consensus
from annotations.consensus.computation import Computation, Inputs, compute, read_inputs
from annotations.consensus.picture_scores import Pictures
from annotations.consensus.soft_labels import SoftLabels
from annotations.database import consistent_read
from annotations.regions.computation import agreement_of
from annotations.regions.exporting import Marked
from annotations.releases.catalogue import Entry, read_catalogue
from annotations.releases.pseudonyms import numbered_name, pseudonym, pseudonym_numbers
from annotations.releases.round_history import DesignHistory, read_design_history
from annotations.releases.study_history import StudyHistory, read_history
from annotations.rounds.choices import is_reader_study, reported_choices
from annotations.rounds.findings import Findings, findings_of
from annotations.rounds.material import read_material
from annotations.studies.models import Study
from annotations.studies.snapshot import Snapshot
from concordance.analysis import Analysis
from concordance.labels import UNANSWERED, Codes, Labels, LabelSet, is_anonymous
from concordance.protocol import Question
from concordance.regions.agreement import RegionAgreement
from concordance.tables import natural_key
from concordance.truth.inference import IMAGE_AIDED, STATUSES, UNREAD, Method, by_people_alone
from concordance.votes import vote_counts


@dataclass(frozen=True, eq=False)
class PublishedSnapshot:
    """`images`, `image_ids`, `entries` and `truth` cover every image that is neither excluded nor for training.

    `computation` covers those with a reading, which stand at `read_rows` among them.
    """

    inputs: Inputs
    computation: Computation
    history: StudyHistory
    rater_names: Mapping[int, str]  # by member id
    rater_numbers: Mapping[int, int]
    images: tuple[str, ...]
    image_ids: NDArray[np.int64]
    entries: list[Entry]
    read_rows: NDArray[np.intp]
    marked: Marked
    design: DesignHistory
    findings: Findings | None

    @property
    def snapshot(self) -> Snapshot:
        return self.computation.snapshot

    @property
    def study(self) -> Study:
        return self.snapshot.study

    @property
    def analysis(self) -> Analysis:
        return self.computation.analysis

    @cached_property
    def truth(self) -> final_consensus.Truth:
        return self._final(self.analysis.method)

    def _final(self, method: Method) -> final_consensus.Truth:
        found = self.computation.fit.consensus[method]
        spread = map(
            self._on_every_image, (found.answers, found.probability, found.status), (UNANSWERED, np.nan, UNREAD)
        )
        return final_consensus.overrule(
            self.study.protocol, self.image_ids, final_consensus.Truth(*spread), self.inputs.decisions
        )

    def _on_every_image(self, of_those_read: np.ndarray, otherwise: float) -> np.ndarray:
        every = np.full((len(self.images), of_those_read.shape[1]), otherwise, of_those_read.dtype)
        every[self.read_rows] = of_those_read
        return every

    def peoples_answers(self) -> Codes:
        """The final answers without any help from the pictures, a column for each question of categories."""
        protocol = self.study.protocol
        columns = [protocol.index(question.key) for question in protocol.categorical]
        return self._final(by_people_alone(self.study.method)).answers[:, columns]

    def with_pictures(self, pictures: Pictures) -> "PublishedSnapshot":
        inputs = replace(self.inputs, pictures=pictures)
        return replace(self, inputs=inputs, computation=compute(inputs))

    @cached_property
    def picture_changes(self) -> list[tuple[str, Question, int, int]]:
        """Each final answer that the pictures changed: the image, the question, that answer, and people's."""
        if self.study.method != IMAGE_AIDED:
            return []
        questions, aided, by_people = self.study.protocol.questions, self.truth.answers, self._final("auto").answers
        return [
            (self.images[row], questions[column], int(aided[row, column]), int(by_people[row, column]))
            for row, column in np.argwhere(aided != by_people).tolist()
        ]

    @cached_property
    def soft_labels(self) -> SoftLabels:
        protocol, found = self.study.protocol, self.computation.fit.consensus[self.analysis.method]
        keys = [question.key for question in protocol.categorical]
        posteriors = {key: self._on_every_image(found.posteriors[protocol.index(key)], np.nan) for key in keys}
        votes = {key: self._on_every_image(vote_counts(self.snapshot.labels, key), 0) for key in keys}
        return SoftLabels.of(protocol, self.truth, posteriors, votes)

    @cached_property
    def readings_per_image(self) -> NDArray[np.intp]:
        labels = self.snapshot.labels
        return np.bincount(self.read_rows[labels.image[labels.occasion == 0]], minlength=len(self.images))

    @cached_property
    def regions(self) -> RegionAgreement | None:
        return agreement_of(self.study, self.marked.votes, self.rater_names) if self.study.protocol.drawn else None

    def statuses_by_question(self) -> list[tuple[Question, dict[str, int]]]:
        """Each question, and its final answers by their status."""
        return [
            (question, dict(zip(STATUSES, np.bincount(own, minlength=len(STATUSES)).tolist(), strict=True)))
            for question, own in zip(self.study.protocol.questions, self.truth.status.T, strict=True)
        ]

    def answers_with_status(self, status: str) -> int:
        return int(np.count_nonzero(self.truth.status == STATUSES.index(status)))


def take_published_snapshot(
    study_id: int,
    *,
    rename_images: bool = True,
    typed_sites: bool = False,
    real_names: bool = False,
    with_findings: bool = False,
) -> PublishedSnapshot:
    """Call outside any transaction."""
    with consistent_read():
        inputs = read_inputs(study_id)
        whole, study = inputs.snapshot, inputs.snapshot.study
        catalogue, history = read_catalogue(study, typed_sites=typed_sites), read_history(study)
        marked, design, choices = Marked.of(study), read_design_history(study), reported_choices(study)
        material = read_material(study_id, choices.by) if with_findings and is_reader_study(study) else None
    people = {pk for pk, rater in history.raters.items() if not is_anonymous(rater.name)}
    # People take the first numbers. Anonymous votes keep their names, which is how `analyze` knows them.
    numbers = pseudonym_numbers(study, people) | pseudonym_numbers(study, list(history.raters))
    names = {
        pk: pseudonym(numbers[pk]) if pk in people and not real_names else rater.name
        for pk, rater in history.raters.items()
    }
    # Members come in the order that they joined, which would give the pseudonyms away.
    history = replace(
        history, raters=dict(sorted(history.raters.items(), key=lambda each: natural_key(names[each[0]])))
    )
    images = tuple(map(numbered_name, whole.numbers.tolist())) if rename_images else whole.labels.images

    published, read_rows = as_a_table_reads_back(whole, images, names)
    pictures = {key: each.of_rows(read_rows) for key, each in inputs.pictures.items()}
    inputs = Inputs(published, inputs.decisions, inputs.contradicted, pictures)
    return PublishedSnapshot(
        inputs=inputs,
        computation=compute(inputs),
        history=history,
        rater_names=names,
        rater_numbers=numbers,
        images=images,
        image_ids=whole.image_ids,
        entries=[catalogue[pk] for pk in whole.image_ids.tolist()],
        read_rows=read_rows,
        marked=marked,
        design=design,
        findings=findings_of(material, choices, names) if material else None,
    )


def as_a_table_reads_back(
    whole: Snapshot, images: tuple[str, ...], names: Mapping[int, str]
) -> tuple[Snapshot, NDArray[np.intp]]:
    """Only what a table of readings can hold, in the order that `read_labels` gives it, and where its images stood.

    That is what lets `analyze` repeat every figure to the last digit.
    """
    labels = whole.labels
    kept = _usable(labels)
    rows = _in_name_order(labels.image[kept], dict(enumerate(images)))
    columns = _in_name_order(labels.rater[kept], {at: names.get(pk, "") for at, pk in enumerate(whole.member_ids)})
    member_ids = [whole.member_ids[column] for column in columns]
    image = _places(rows, len(images))[labels.image[kept]]
    rater = _places(columns, len(labels.raters))[labels.rater[kept]]
    order = np.lexsort((labels.occasion[kept], rater, image))
    published = Labels(
        labels.protocol,
        images=tuple(images[row] for row in rows),
        raters=tuple(names[pk] for pk in member_ids),
        image=image[order],
        rater=rater[order],
        occasion=_counted_without_gaps(labels.occasion[kept][order]),
        answers=labels.answers[kept][order],
    )
    years = {new: whole.seniority.get(labels.raters[at]) for new, at in zip(published.raters, columns, strict=True)}
    new_raters = {labels.raters[at]: new for new, at in zip(published.raters, columns, strict=True)}
    new_images = {labels.images[row]: images[row] for row in rows}
    snapshot = replace(
        whole,
        labels=published,
        reference=_reference_of(whole.reference, new_images),
        seniority=_ranks({name: value for name, value in years.items() if value is not None}),
        member_ids=member_ids,
        confidence={key: grades[kept][order] for key, grades in whole.confidence.items()},
        image_ids=whole.image_ids[rows],
        numbers=whole.numbers[rows],
        wanted=whole.wanted[rows],
        agreement_images=None if whole.agreement_images is None else whole.agreement_images[rows],
        uncorrected=sorted(
            (
                replace(old, image=new_images[old.image], rater=new_raters[old.rater])
                for old in whole.uncorrected
                if old.image in new_images and old.rater in new_raters
            ),
            key=lambda reading: (reading.image, reading.rater, reading.repeat),
        ),
    )
    return snapshot, rows


def _usable(labels: Labels) -> NDArray[np.bool_]:
    """Readings with an answer. A repeat of one that had none would read back as a first reading, and get a vote."""
    answered = (labels.answers != UNANSWERED).any(axis=1)
    pair = labels.image.astype(np.int64) * len(labels.raters) + labels.rater
    return answered & np.isin(pair, pair[answered & (labels.occasion == 0)])


def _in_name_order(used: NDArray[np.int32], names: Mapping[int, str]) -> NDArray[np.intp]:
    return np.array(sorted(np.unique(used).tolist(), key=lambda at: natural_key(names[at])), dtype=np.intp)


def _places(chosen: NDArray[np.intp], size: int) -> NDArray[np.int32]:
    places = np.full(size, -1, dtype=np.int32)
    places[chosen] = np.arange(len(chosen))
    return places


def _counted_without_gaps(occasion: NDArray[np.int32]) -> NDArray[np.int32]:
    row = np.arange(len(occasion), dtype=np.int32)
    return row - np.maximum.accumulate(np.where(occasion == 0, row, 0))


def _ranks(years: Mapping[str, float]) -> dict[str, float]:
    """Only the order settles a tie, and a number of years could name a colleague."""
    rank = {value: float(place) for place, value in enumerate(sorted(set(years.values())), start=1)}
    return {name: rank[value] for name, value in years.items()}


def _reference_of(reference: LabelSet | None, names: Mapping[str, str]) -> LabelSet | None:
    if reference is None:
        return None
    known = np.flatnonzero((reference.answers >= 0).any(axis=1)).tolist()
    rows = [row for row in known if reference.images[row] in names]
    images = tuple(names[reference.images[row]] for row in rows)
    return LabelSet(reference.protocol, images, reference.answers[rows]) if rows else None
