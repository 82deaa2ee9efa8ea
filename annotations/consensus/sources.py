"""The label sets of a stored result, by name.

A source is `rater:NAME`, `repeat:NAME` (their second readings), `consensus:METHOD`, `consensus:final`, `reference` or
`predictions:NAME`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from django.utils.translation import gettext as _

from annotations.consensus import final_consensus, predictions
from annotations.consensus.models import PredictionSet, Result
from annotations.consensus.result_chunks import Chunk
from annotations.studies.models import Study
from concordance.errors import InputError
from concordance.labels import UNANSWERED, Codes, is_anonymous
from concordance.truth.inference import by_people_alone, methods_beside

FINAL = "consensus:final"


@dataclass(frozen=True)
class Source:
    """`answers` gives a chunk's images × questions. `keys` are the questions that it covers."""

    answers: Callable[[Chunk], Codes]
    keys: tuple[str, ...]
    truth: Callable[[Chunk], final_consensus.Truth] | None = None


@dataclass(frozen=True)
class Sources:
    study: Study
    result: Result

    def __getitem__(self, source: str) -> Source:
        kind, _colon, name = source.partition(":")
        keys = self.study.protocol.keys
        if kind == "rater":
            rater = self.rater(name)
            return Source(lambda chunk: chunk.answers_of(rater), keys)
        if kind == "repeat":
            rater = self.rater(name)
            return Source(lambda chunk: _second_readings(chunk, rater), keys)
        if source == FINAL:
            return Source(lambda chunk: self.final_truth(chunk).answers, keys, self.final_truth)
        if kind == "consensus" and name in methods_beside(self.result.method):
            return Source(lambda chunk: chunk.truths[name].answers, keys, lambda chunk: chunk.truths[name])
        if source == "reference":
            return Source(lambda chunk: chunk.reference, keys)
        if kind == "predictions" and (stored := self.study.prediction_sets.filter(name=name).first()):
            return self._predictions(stored)
        raise InputError(_("This study has no label set %s.") % source)

    def rater(self, name: str) -> int:
        if name not in self.result.raters or is_anonymous(name):
            raise InputError(_("These results have no rater %s.") % name)
        return list(self.result.raters).index(name)

    def final_truth(self, chunk: Chunk, *, by_people: bool = False) -> final_consensus.Truth:
        method = by_people_alone(self.result.method) if by_people else self.result.method
        ids = set(chunk.image_ids.tolist())
        decisions = [decision for decision in self._decisions if decision[0] in ids]
        return final_consensus.overrule(self.study.protocol, chunk.image_ids, chunk.truths[method], decisions)

    @cached_property
    def version(self) -> tuple[object, ...]:
        """Changes whenever any source may have."""
        uploads = list(self.study.prediction_sets.order_by("pk").values_list("pk", flat=True))
        return self.study.pk, self.study.revision, self.result.revision, self.result.computed_at, uploads

    @cached_property
    def _decisions(self) -> list[final_consensus.Decided]:
        return final_consensus.decided(final_consensus.standing_decisions(self.study))

    def _predictions(self, stored: PredictionSet) -> Source:
        keys, by_number = predictions.answers_of(stored, self.study.protocol)
        # Row 0 is no image's, and so stands for those added since the upload.
        return Source(lambda chunk: by_number[np.where(chunk.numbers < len(by_number), chunk.numbers, 0)], keys)


def _second_readings(chunk: Chunk, rater: int) -> Codes:
    rows = np.flatnonzero((chunk.rater == rater) & (chunk.occasion > 0))
    images, earliest = np.unique(chunk.image[rows], return_index=True)  # readings are stored in order of occasion
    answers = np.full_like(chunk.reference, UNANSWERED)
    answers[images] = chunk.answers[rows[earliest]]
    return answers
