"""A stored result's per-image arrays, cut into runs of image numbers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from annotations.consensus.final_consensus import Truth
from annotations.studies.snapshot import Snapshot
from concordance.intervals import Floats
from concordance.labels import UNANSWERED, Codes, Indices
from concordance.packing import pack, unpack
from concordance.protocol import Protocol
from concordance.truth.inference import EVERY_METHOD, Consensus, Method

Rows = slice | NDArray[np.intp]

NUMBERS_PER_CHUNK = 1024
MILLION = 1e6  # probabilities are stored in millionths, which is all that exports print, at a third of the size
NO_PROBABILITY = -1
BY_IMAGE = ("image_ids", "numbers", "reference", "compared", "certainty")
BY_READING = ("rater", "occasion", "answers", "corrections")


@dataclass(frozen=True, eq=False)
class Chunk:
    """`image_ids`, `numbers`, `reference`, `compared`, `certainty` and each truth have a row per image, by number.

    The rest have a row per counted reading: `image` indexes this chunk's images and `rater` the result's raters.
    `answers` less `corrections` are those first given. `compared` marks the images that agreement statistics cover.
    `certainty` is the calibrated probability of the answers of the study's own method. By method, `millionths` has the
    probability of each answer to the questions that have more than two, side by side.
    """

    image_ids: NDArray[np.int64]
    numbers: NDArray[np.int64]
    reference: Codes
    compared: NDArray[np.bool_]
    certainty: Floats
    image: Indices
    rater: Indices
    occasion: Indices
    answers: Codes
    corrections: Codes
    truths: Mapping[str, Truth]
    millionths: Mapping[str, NDArray[np.int32]]

    def readings_per_image(self) -> NDArray[np.intp]:
        return np.bincount(self.image[self.occasion == 0], minlength=len(self.image_ids))

    def answers_of(self, rater: int) -> Codes:
        """One rater's first readings, as images × questions."""
        rows = (self.rater == rater) & (self.occasion == 0)
        answers = np.full_like(self.reference, UNANSWERED)
        answers[self.image[rows]] = self.answers[rows]
        return answers

    def posteriors(self, protocol: Protocol, method: str) -> dict[str, Floats]:
        """By question, images × levels."""
        truth, found, start = self.truths[method], {}, 0
        for question in protocol.categorical:
            column, levels = protocol.index(question.key), len(question.levels)
            if levels > 2:
                found[question.key] = _from_millionths(self.millionths[method][:, start : start + levels])
                start += levels
            else:  # a tie's is a half
                chance = truth.probability[:, [column]]
                found[question.key] = np.where(truth.answers[:, [column]] == np.arange(levels), chance, 1 - chance)
        return found

    def of_rows(self, rows: NDArray[np.intp]) -> "Chunk":
        """These images, in this order."""
        place = np.full(len(self.numbers), -1, dtype=self.image.dtype)
        place[rows] = np.arange(len(rows))
        readings = np.flatnonzero(place[self.image] >= 0)
        readings = readings[np.argsort(place[self.image[readings]], kind="stable")]
        return self._part(rows, readings, place[self.image[readings]])

    def updated(self, newer: "Chunk") -> "Chunk":
        """With the images of `newer` added, or in place of its own."""
        both = joined([newer, self])
        return both.of_rows(np.unique(both.numbers, return_index=True)[1])

    def by_index(self) -> Iterator[tuple[int, "Chunk"]]:
        indices, starts, sizes = np.unique(self.numbers // NUMBERS_PER_CHUNK, return_index=True, return_counts=True)
        for index, start, size in zip(indices.tolist(), starts.tolist(), sizes.tolist(), strict=True):
            readings = slice(*np.searchsorted(self.image, np.array([start, start + size], dtype=self.image.dtype)))
            yield index, self._part(slice(start, start + size), readings, self.image[readings] - start)

    def _part(self, images: Rows, readings: Rows, image: Indices) -> "Chunk":
        return Chunk(
            image=image,
            truths={
                name: Truth(*(array[images] for array in vars(each).values())) for name, each in self.truths.items()
            },
            millionths={name: each[images] for name, each in self.millionths.items()},
            **{name: getattr(self, name)[images] for name in BY_IMAGE},
            **{name: getattr(self, name)[readings] for name in BY_READING},
        )


def chunk_index(number: int) -> int:
    return number // NUMBERS_PER_CHUNK


def joined(chunks: Sequence[Chunk]) -> Chunk:
    starts = accumulate((len(chunk.numbers) for chunk in chunks), initial=0)
    return Chunk(
        image=np.concatenate([chunk.image + start for chunk, start in zip(chunks, starts, strict=False)]),
        truths={
            name: Truth(*map(np.concatenate, zip(*(vars(each.truths[name]).values() for each in chunks), strict=True)))
            for name in chunks[0].truths
        },
        millionths={name: np.concatenate([each.millionths[name] for each in chunks]) for name in chunks[0].truths},
        **{name: np.concatenate([getattr(chunk, name) for chunk in chunks]) for name in (*BY_IMAGE, *BY_READING)},
    )


def whole_chunk(snapshot: Snapshot, consensus: Mapping[Method, Consensus], certainty: Floats) -> Chunk:
    """All of a snapshot's images."""
    labels = snapshot.labels
    reference = np.full(
        (len(labels.images), len(labels.protocol.questions)), UNANSWERED, dtype=labels.protocol.code_type
    )
    if snapshot.reference is not None:
        rows = {name: row for row, name in enumerate(labels.images)}
        reference[[rows[name] for name in snapshot.reference.images]] = snapshot.reference.answers
    compared = snapshot.agreement_images
    return Chunk(
        image_ids=snapshot.image_ids,
        numbers=snapshot.numbers,
        reference=reference,
        compared=np.ones(len(labels.images), dtype=bool) if compared is None else compared,
        certainty=certainty,
        image=labels.image,
        rater=labels.rater,
        occasion=labels.occasion,
        answers=labels.answers,
        corrections=labels.answers - snapshot.as_first_given,
        truths={name: Truth(each.answers, each.probability, each.status) for name, each in consensus.items()},
        millionths={name: _of_many_answers(each) for name, each in consensus.items()},
    )


def _of_many_answers(consensus: Consensus) -> NDArray[np.int32]:
    wide = (each for each in consensus.posteriors if each.shape[1] > 2)
    return _in_millionths(np.hstack([np.empty((len(consensus.images), 0)), *wide]))


def encode_chunk(chunk: Chunk) -> bytes:
    arrays = {name: getattr(chunk, name) for name in ("image", *BY_IMAGE, *BY_READING)}
    arrays["certainty"] = _in_millionths(chunk.certainty)
    for method, truth in chunk.truths.items():
        arrays |= {f"{method}.answers": truth.answers, f"{method}.status": truth.status}
        arrays[f"{method}.millionths"] = _in_millionths(truth.probability)
        arrays[f"{method}.each"] = chunk.millionths[method]
    return pack(arrays)


def decode_chunk(data: bytes | memoryview) -> Chunk:
    arrays = unpack(data)
    truths: dict[str, Truth] = {}
    each: dict[str, NDArray[np.int32]] = {
        method: arrays.pop(f"{method}.each") for method in EVERY_METHOD if f"{method}.each" in arrays
    }
    for method in each:
        answers, millionths, status = (arrays.pop(f"{method}.{name}") for name in ("answers", "millionths", "status"))
        truths[method] = Truth(answers, _from_millionths(millionths), status)
    return Chunk(certainty=_from_millionths(arrays.pop("certainty")), truths=truths, millionths=each, **arrays)


def _in_millionths(probability: Floats) -> NDArray[np.int32]:
    return np.nan_to_num(np.rint(probability * MILLION), nan=NO_PROBABILITY).astype(np.int32)


def _from_millionths(millionths: NDArray[np.int32]) -> Floats:
    return np.where(millionths == NO_PROBABILITY, np.nan, millionths / MILLION)
