"""What the analysis of any one question is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from concordance.agreement.retest import Retest
from concordance.analysis.roster import Roster
from concordance.counts import Counts
from concordance.errors import InputError
from concordance.intervals import Floats
from concordance.labels import Codes, Labels, LabelSet, is_anonymous
from concordance.matching import Matched, reference_answers
from concordance.report.language import gettext_noop
from concordance.truth.inference import Method, Poll, Verdict, anchors_among, check_method, years_of
from concordance.truth.picture_evidence import PictureEvidence
from concordance.votes import Mask

_Figure = TypeVar("_Figure")

UNEVEN_IMAGES = gettext_noop(
    "Doubtful images went to more raters, so those who read later had harder ones. Do not rank them by this."
)


@dataclass(frozen=True, eq=False)
class Material:
    """What the questions share. `first` marks first readings, and `compared` those that count toward agreement.

    `paired` are the compared readings that a person made. `anchors` are the part of the `reference` that guides the
    consensus. Adjudicators' `decided` answers only calibrate it.
    """

    labels: Labels
    method: Method
    years: Floats
    agreement_images: Mask | None
    first: Mask
    compared: Mask
    paired: Mask
    retest: Retest
    reference: Mapping[str, Matched]
    anchors: Mapping[str, Codes]
    pooled: bool
    decided: Mapping[str, Codes]
    pictures: Mapping[str, PictureEvidence]

    @classmethod
    def of(
        cls,
        labels: Labels,
        method: Method,
        *,
        reference: LabelSet | None,
        seniority: Mapping[str, float] | None,
        anchor: bool,
        agreement_images: Mask | None,
        as_given: Codes,
        pool_repeats: bool = False,
        decided: LabelSet | None = None,
        pictures: Mapping[str, PictureEvidence] | None = None,
    ) -> "Material":
        """The arguments are those of `analyze`. `as_given` comes from `as_first_given`."""
        check_method(method)
        first = compared = labels.occasion == 0
        if agreement_images is not None:
            agreement_images = np.asarray(agreement_images, dtype=bool)
            if agreement_images.shape != (len(labels.images),):
                raise InputError(f"agreement_images needs one value for each of the {len(labels.images)} images.")
            compared = first & agreement_images[labels.image]
        matched = reference_answers(reference, labels)
        return cls(
            labels=labels,
            method=method,
            years=years_of(labels, seniority),
            agreement_images=agreement_images,
            first=first,
            compared=compared,
            paired=compared if labels.is_person.all() else compared & labels.is_person[labels.rater],
            retest=Retest.of(labels, as_given),
            reference=matched,
            anchors=anchors_among(matched) if anchor else {},
            pooled=pool_repeats and not first.all(),
            decided=anchors_among(reference_answers(decided, labels)),
            pictures=pictures or {},
        )

    @cached_property
    def shared(self) -> Counts:
        """Images by pair of raters, a × raters + b."""
        labels, rows = self.labels, self.paired
        shape = (len(labels.images), len(labels.raters))
        read = sparse.csr_array((np.ones(rows.sum()), (labels.image[rows], labels.rater[rows])), shape=shape)
        both = sparse.triu(read.T @ read, k=1)
        return Counts.of((both.row.astype(np.intp) * shape[1] + both.col,), (shape[1] ** 2,), both.data)

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.labels.protocol, self.labels.raters, self.shared)

    def poll(self, column: int, known: Codes | None = None) -> Poll:
        picture = self.pictures.get(self.labels.protocol.keys[column])
        return Poll(self.labels, column, self.first, self.years, known, self.pooled, picture)


class Outcome(NamedTuple):
    """`result` is of the kind's `result_type`. A kind whose figures come from counts gives its `detail` too."""

    result: Any
    verdicts: Mapping[Method, Verdict]
    detail: Any = None


def by_person(labels: Labels, by_rater: Sequence[_Figure]) -> dict[str, _Figure]:
    return {name: figure for name, figure in zip(labels.raters, by_rater, strict=True) if not is_anonymous(name)}
