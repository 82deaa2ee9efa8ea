"""A stored result's per-image arrays, cut into runs of image numbers."""

import io
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotations.consensus.final_consensus import Truth
from annotations.studies.snapshot import Snapshot
from concordance.intervals import Floats
from concordance.labels import UNANSWERED, Codes, Indices
from concordance.truth.inference import METHODS, Consensus, Method

NUMBERS_PER_CHUNK = 1024
MILLION = 1e6  # probabilities are stored in millionths, which is all that exports print, at a third of the size
NO_PROBABILITY = -1


@dataclass(frozen=True, eq=False)
class Chunk:
    """`image_ids`, `numbers`, `reference`, `compared`, `certainty` and each truth have a row per image, by number.

    `image`, `rater`, `occasion` and `answers` have a row per counted reading: `image` indexes this chunk's images and
    `rater` the result's raters. `compared` marks the images that agreement statistics cover.
    `certainty` is the calibrated probability of the answers of the study's own method.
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
    truths: Mapping[str, Truth]

    def readings_per_image(self) -> NDArray[np.intp]:
        return np.bincount(self.image[self.occasion == 0], minlength=len(self.image_ids))

    def answers_of(self, rater: int) -> Codes:
        """One rater's first readings, as images × questions."""
        rows = (self.rater == rater) & (self.occasion == 0)
        answers = np.full_like(self.reference, UNANSWERED)
        answers[self.image[rows]] = self.answers[rows]
        return answers


def chunk_index(number: int) -> int:
    return number // NUMBERS_PER_CHUNK


def encode_chunks(
    snapshot: Snapshot, consensus: Mapping[Method, Consensus], certainty: Floats
) -> Iterator[tuple[int, bytes]]:
    labels = snapshot.labels
    reference = np.full(
        (len(labels.images), len(labels.protocol.questions)), UNANSWERED, dtype=labels.protocol.code_type
    )
    if snapshot.reference is not None:
        rows = {name: row for row, name in enumerate(labels.images)}
        reference[[rows[name] for name in snapshot.reference.images]] = snapshot.reference.answers
    compared = (
        np.ones(len(labels.images), dtype=bool) if snapshot.agreement_images is None else snapshot.agreement_images
    )
    per_image: dict[str, np.ndarray] = {
        "image_ids": snapshot.image_ids,
        "numbers": snapshot.numbers,
        "reference": reference,
        "compared": compared,
        "certainty": _in_millionths(certainty),
    }
    for method in METHODS:
        truth = consensus[method]
        per_image |= {f"{method}.answers": truth.answers, f"{method}.status": truth.status}
        per_image[f"{method}.millionths"] = _in_millionths(truth.probability)

    indices, starts, sizes = np.unique(snapshot.numbers // NUMBERS_PER_CHUNK, return_index=True, return_counts=True)
    for index, start, size in zip(indices.tolist(), starts.tolist(), sizes.tolist(), strict=True):
        readings = slice(*np.searchsorted(labels.image, np.array([start, start + size], dtype=labels.image.dtype)))
        arrays = {name: array[start : start + size] for name, array in per_image.items()}
        arrays |= {name: getattr(labels, name)[readings] for name in ("rater", "occasion", "answers")}
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, image=labels.image[readings] - start, **arrays)
        yield index, zlib.compress(buffer.getbuffer(), level=1)


def decode_chunk(data: bytes | memoryview) -> Chunk:
    arrays = dict(np.load(io.BytesIO(zlib.decompress(data)), allow_pickle=False))
    truths: dict[str, Truth] = {}
    for method in METHODS:
        answers, millionths, status = (arrays.pop(f"{method}.{name}") for name in ("answers", "millionths", "status"))
        truths[method] = Truth(answers, _from_millionths(millionths), status)
    return Chunk(certainty=_from_millionths(arrays.pop("certainty")), truths=truths, **arrays)


def _in_millionths(probability: Floats) -> NDArray[np.int32]:
    return np.nan_to_num(np.rint(probability * MILLION), nan=NO_PROBABILITY).astype(np.int32)


def _from_millionths(millionths: NDArray[np.int32]) -> Floats:
    return np.where(millionths == NO_PROBABILITY, np.nan, millionths / MILLION)
