"""The tables of a release, each with what its columns mean."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

import numpy as np

from annotations.consensus.exports import consensus_records
from annotations.consensus.soft_labels import one_hot_question, one_hot_rows, soft_columns, spelt_out
from annotations.database import batches
from annotations.releases.catalogue import OLDEST_AGE, Entry, StoredPicture
from annotations.releases.pseudonyms import numbered_name
from annotations.releases.published_snapshot import PublishedSnapshot
from annotations.studies import codewords
from concordance.labels import CANNOT_ASSESS, Codes, codeword
from concordance.protocol import Protocol, Question
from concordance.protocol.remarks import Confidence
from concordance.truth.inference import ADJUDICATED, IMAGE_AIDED, STATUSES


class Column(NamedTuple):
    name: str
    type: Literal["Text", "Integer", "Float"]
    meaning: str


@dataclass(frozen=True)
class Table:
    name: str
    meaning: str
    columns: Sequence[Column]
    rows: Iterable[Sequence[Any]]

    @property
    def file(self) -> str:
        return f"{self.name}.csv"

    @property
    def typed_file(self) -> str:
        return f"tables/{self.name}.parquet"


IMAGE = Column("image", "Text", "The image's name.")
SPLIT = Column("split", "Text", "train, validation or test.")
LESION = Column("lesion", "Text", "Shared by the images of one lesion; blank where unknown.")
PATIENT = Column("patient", "Text", "Shared by the images of one patient; blank where unknown.")
CODEWORD = Column("codeword", "Text", "The criteria in protocol order.")


def tables_of(published: PublishedSnapshot, splits: Sequence[str], *, with_pictures: bool) -> Iterator[Table]:
    yield _consensus(published, splits)
    yield _readings(published)
    if len(published.design.rounds) > 1:
        yield _every_round(published)
    yield Table(
        "splits",
        "A row per image. No recorded lesion or patient is divided between splits.",
        [IMAGE, SPLIT, LESION, PATIENT],
        zip(published.images, splits, *owners(published.entries), strict=True),
    )
    yield _images(published, with_pictures)
    if with_pictures and any(len(entry.pictures) > 1 for entry in published.entries):
        yield _image_files(published)
    if reference := published.snapshot.reference:
        asked = np.flatnonzero((reference.answers >= 0).any(axis=0))
        protocol = Protocol(tuple(reference.protocol.questions[column] for column in asked))
        answers = reference.answers[:, asked]
        yield Table(
            "reference",
            "Reference results, such as biopsies, for images that were read.",
            [IMAGE, *_answer_columns(protocol, answers)],
            ([name, *_texts(protocol, codes)] for name, codes in zip(reference.images, answers.tolist(), strict=True)),
        )
    if published.answers_with_status("adjudicated"):
        yield _adjudications(published)
    if published.study.method == IMAGE_AIDED:
        yield _picture_changes(published)
    if question := one_hot_question(published.study.protocol):
        yield _one_hot(published, question)


def picture_files(entry: Entry) -> dict[str, StoredPicture]:
    """By their paths in the release. Those go by number, since a file system may refuse an image's own name."""
    files = {}
    for place, picture in enumerate(entry.pictures, start=1):
        stem = numbered_name(entry.number) if place == 1 else f"{numbered_name(entry.number)}-{place}"
        files[f"images/{stem}{PurePosixPath(picture.path).suffix}"] = picture
    return files


def _image_files(published: PublishedSnapshot) -> Table:
    return Table(
        "image_files",
        "Every picture of each image, in order. images.csv names the first.",
        [IMAGE, Column("file", "Text", "The picture."), Column("kind", "Text", "dermoscopic, close-up or overview.")],
        (
            (name, path, picture.kind)
            for name, entry in zip(published.images, published.entries, strict=True)
            for path, picture in picture_files(entry).items()
        ),
    )


def _texts(protocol: Protocol, codes: Sequence[int]) -> list[str]:
    return [question.answers.text(code) for question, code in zip(protocol.questions, codes, strict=True)]


def _answer_columns(protocol: Protocol, answers: Codes) -> list[Column]:
    def column(question: Question, declined: bool) -> Column:
        meaning = f"{question.title}: {question.answers.column_meaning}{'; ? cannot assess' * declined}."
        return Column(question.key, "Text" if declined else question.answers.column_type, meaning)

    return list(map(column, protocol.questions, (answers == CANNOT_ASSESS).any(axis=0).tolist()))


def _status_column(question: Question) -> Column:
    meaning = f"The source of the answer to {question.key}: {', '.join(STATUSES)}."
    if question.answers.merged_by:
        meaning += f" Here inferred is the {question.answers.merged_by.lower()} of answers that differ."
    return Column(f"{question.key}_status", "Text", meaning)


def owners(entries: Sequence[Entry]) -> tuple[list[str], list[str]]:
    return (
        [f"lesion-{entry.lesion:06}" if entry.lesion else "" for entry in entries],
        [f"patient-{entry.patient:06}" if entry.patient else "" for entry in entries],
    )


def _consensus(published: PublishedSnapshot, splits: Sequence[str]) -> Table:
    protocol = published.study.protocol
    records = consensus_records(protocol, published.truth, published.readings_per_image)
    texts = cache(partial(_texts, protocol))
    soft = published.soft_labels.cells(len(splits))
    about = zip(published.images, records, soft, splits, *owners(published.entries), strict=True)
    return Table(
        "consensus",
        "The ground truth, a row per image, with each answer's probability and source.",
        [
            IMAGE,
            *_answer_columns(protocol, published.truth.answers),
            CODEWORD,
            Column("readings", "Integer", "How many raters' first readings of it are in readings.csv."),
            *(
                Column(f"{question.key}_probability", "Float", f"The probability of the answer to {question.key}.")
                for question in protocol.categorical
            ),
            *map(_status_column, protocol.questions),
            *(SPLIT, LESION, PATIENT),
            *_soft_columns(protocol),
        ],
        ([name, *texts(codes), *cells, *rest, *by_answer] for name, (codes, cells), by_answer, *rest in about),
    )


def _soft_columns(protocol: Protocol) -> Iterator[Column]:
    answers = [f"{level} to {question.key}" for question in spelt_out(protocol) for level in question.levels]
    names = soft_columns(protocol)
    for name, answer in zip(names, answers, strict=False):
        yield Column(name, "Float", f"The probability of the answer {answer}.")
    for name, answer in zip(names[len(answers) :], answers, strict=True):
        yield Column(name, "Integer", f"How many first readings answered {answer}.")


def _one_hot(published: PublishedSnapshot, question: Question) -> Table:
    answers = published.truth.answers[:, published.study.protocol.index(question.key)].tolist()
    rows = one_hot_rows(question, zip(published.images, answers, strict=True))
    columns = [Column(name, "Float", "1.0 if this is the answer, and otherwise 0.0.") for name in next(rows)[1:]]
    meaning = f"The answers to {question.key} in ISIC's one-hot layout. An image without one is left out."
    return Table("isic", meaning, [IMAGE, *columns], rows)


def _picture_changes(published: PublishedSnapshot) -> Table:
    return Table(
        "picture_changes",
        "The answers in consensus.csv that the pictures changed. All are in the train split.",
        [
            IMAGE,
            Column("question", "Text", "The question's key."),
            Column("answer", "Text", "The image-aided answer."),
            Column("by_people", "Text", "The answer from the readings alone; blank for a tie."),
        ],
        (
            (image, question.key, *map(question.answers.text, answers))
            for image, question, *answers in published.picture_changes
        ),
    )


def _readings(published: PublishedSnapshot) -> Table:
    labels = published.snapshot.labels
    protocol = labels.protocol
    texts, word = cache(partial(_texts, protocol)), cache(partial(codeword, protocol))

    def rows() -> Iterator[Sequence[Any]]:
        for batch in batches(range(len(labels.image)), 10_000):
            arrays = (array[batch].tolist() for array in (labels.image, labels.rater, labels.occasion, labels.answers))
            grades = (own[batch].tolist() for own in published.snapshot.confidence.values())
            for image, rater, occasion, answers, *sure in zip(*arrays, *grades, strict=True):
                codes, confidence = tuple(answers), (grade or None for grade in sure)
                yield labels.images[image], labels.raters[rater], *texts(codes), word(codes), occasion + 1, *confidence

    return Table(
        "readings",
        "The first readings and repeats that the statistics use, a row each. Repeats give no vote.",
        [
            IMAGE,
            Column(
                "rater",
                "Text",
                "A pseudonym, the same in every release of this study. (vote 1) and the like are anonymous votes.",
            ),
            *_answer_columns(protocol, labels.answers),
            CODEWORD,
            Column("occasion", "Integer", "1, or 2 and up for a repeat."),
            *_confidence_columns(protocol),
        ],
        rows(),
    )


def _confidence_columns(protocol: Protocol) -> list[Column]:
    meaning = "The rater's confidence in %s, from 1 (a guess) to 5 (certain)."
    return [
        Column(key, "Integer", meaning % each.about)
        for key, each in protocol.remarks.items()
        if isinstance(each, Confidence)
    ]


def _every_round(published: PublishedSnapshot) -> Table:
    protocol, names = published.study.protocol, dict(zip(published.image_ids.tolist(), published.images, strict=True))
    confidences, unpack = _confidence_columns(protocol), cache(partial(codewords.unpack, protocol))
    # In order of pseudonym, since the order in which readings were made could name a rater.
    readings = sorted(
        (record.round.number, names[each.image], published.rater_names[each.member], record.round.key, each)
        for record in published.design.rounds
        for each in record.readings
    )
    answers = np.array([unpack(each.packed) for *_keys, each in readings]).reshape(-1, len(protocol.questions))

    def rows() -> Iterator[Sequence[Any]]:
        for _number, image, rater, round_key, each in readings:
            codes, remarks = unpack(each.packed), codewords.remarks_in(protocol, each.packed)
            sure, blind = (
                (remarks.get(column.name) for column in confidences),
                None if each.blind is None else int(each.blind),
            )
            yield image, rater, *_texts(protocol, codes), codeword(protocol, codes), 1, *sure, round_key, blind

    return Table(
        "rounds",
        "The first readings of every round, a row each. readings.csv has only those that give the ground truth.",
        [
            IMAGE,
            Column("rater", "Text", "As in readings.csv."),
            *_answer_columns(protocol, answers),
            CODEWORD,
            Column("occasion", "Integer", "Always 1."),
            *confidences,
            Column("round", "Text", "The round's name, or else its number."),
            Column("blind", "Integer", "0 in a later round, or after its rater saw hidden data. Blank if unknown."),
        ],
        rows(),
    )


def _images(published: PublishedSnapshot, with_pictures: bool) -> Table:
    banded = (
        " For images from the clinic, the first year of a five-year band." if published.history.referred_images else ""
    )
    return Table(
        "images",
        "What is known of each image.",
        [
            IMAGE,
            Column("file", "Text", "The picture, if it is in this release."),
            Column("age", "Integer", f"In years; {OLDEST_AGE} stands for {OLDEST_AGE} or more.{banded}"),
            Column("sex", "Text", "The patient's sex."),
            Column("site", "Text", "Where on the body the lesion is."),
        ],
        (
            (name, next(iter(picture_files(entry)), None) if with_pictures else None, entry.age, entry.sex, entry.site)
            for name, entry in zip(published.images, published.entries, strict=True)
        ),
    )


def _adjudications(published: PublishedSnapshot) -> Table:
    """Authors and reasons stay in the study: a reason is free text."""
    questions, inferred = (
        published.study.protocol.questions,
        published.analysis.consensus[published.analysis.method].answers,
    )
    read = {row: at for at, row in enumerate(published.read_rows.tolist())}
    return Table(
        "adjudications",
        "The answers that an adjudicator decided.",
        [
            IMAGE,
            Column("question", "Text", "The question's key."),
            Column("answer", "Text", "The adjudicator's answer."),
            Column("inferred", "Text", "The answer inferred from the readings; blank for a tie or no votes."),
        ],
        (
            (
                published.images[row],
                questions[column].key,
                questions[column].answers.text(published.truth.answers[row, column]),
                questions[column].answers.text(inferred[read[row], column]) if row in read else "",
            )
            for row, column in np.argwhere(published.truth.status == ADJUDICATED).tolist()
        ),
    )
