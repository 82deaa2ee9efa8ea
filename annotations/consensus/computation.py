"""Analyse a study as it stands. Workers store this; releases, fits and training use it directly."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from annotations.consensus import final_consensus, review
from annotations.consensus.picture_scores import Pictures, stored_pictures
from annotations.database import consistent_read
from annotations.studies.snapshot import Snapshot, take_snapshot
from concordance.analysis import Analysis
from concordance.analysis.material import Material
from concordance.analysis.whole_study import Fit, fit_study
from concordance.intervals import Floats
from concordance.labels import UNANSWERED, Codes, LabelSet
from concordance.truth.inference import IMAGE_AIDED, Consensus, Method, certainty_of


@dataclass(frozen=True, eq=False)
class Inputs:
    snapshot: Snapshot
    decisions: list[final_consensus.Decided]
    contradicted: list[int]
    pictures: Pictures


@dataclass(frozen=True, eq=False)
class Computation:
    """`truth` is final: the study's own method, overruled by decisions. Its rows follow `snapshot.labels.images`.

    `certainty` is the calibrated probability of each of the method's own answers, before decisions.
    """

    snapshot: Snapshot
    fit: Fit
    truth: final_consensus.Truth
    certainty: Floats
    review: review.Review

    @cached_property
    def analysis(self) -> Analysis:
        return self.fit.analysis(at_once=True)


def read_inputs(study_id: int) -> Inputs:
    """Wrap this in your own `consistent_read()` to read more at the same revision."""
    with consistent_read():
        snapshot = take_snapshot(study_id)
        study = snapshot.study
        return Inputs(
            snapshot,
            final_consensus.decided(final_consensus.standing_decisions(study)),
            review.contradicted_decisions(study),
            stored_pictures(snapshot),
        )


def compute(inputs: Inputs) -> Computation:
    """Call outside any transaction."""
    snapshot = inputs.snapshot
    fit = fit_study(material_of(snapshot, decisions=inputs.decisions, pictures=inputs.pictures))
    truth, certainty = final_truth(snapshot, fit.consensus, inputs.decisions)
    to_review = review.build_review(snapshot, truth, certainty, inputs.contradicted, fit)
    return Computation(snapshot, fit, truth, certainty, to_review)


def material_of(
    snapshot: Snapshot,
    as_given: Codes | None = None,
    *,
    decisions: Sequence[final_consensus.Decided] = (),
    pictures: Pictures | None = None,
) -> Material:
    return Material.of(
        snapshot.labels,
        cast(Method, snapshot.study.method),
        reference=snapshot.reference,
        seniority=snapshot.seniority,
        anchor=snapshot.study.anchor,
        agreement_images=snapshot.agreement_images,
        as_given=snapshot.as_first_given if as_given is None else as_given,
        decided=_decided(snapshot, decisions) if decisions else None,
        pictures=pictures,
    )


def _decided(snapshot: Snapshot, decisions: Sequence[final_consensus.Decided]) -> LabelSet:
    labels, protocol = snapshot.labels, snapshot.labels.protocol
    answers = np.full((len(snapshot.image_ids), len(protocol.questions)), UNANSWERED, dtype=protocol.code_type)
    for row, column, code in final_consensus.decided_cells(protocol, snapshot.image_ids, decisions):
        answers[row, column] = code
    return LabelSet(protocol, labels.images, answers)


def final_truth(
    snapshot: Snapshot, consensus: Mapping[Method, Consensus], decisions: list[final_consensus.Decided]
) -> tuple[final_consensus.Truth, Floats]:
    """And its certainty, as in a `Computation`."""
    chosen = consensus[cast(Method, snapshot.study.method)]
    inferred = final_consensus.Truth(chosen.answers, chosen.probability, chosen.status)
    truth = final_consensus.overrule(snapshot.labels.protocol, snapshot.image_ids, inferred, decisions)
    return truth, certainty_of(chosen, consensus.get(IMAGE_AIDED) or consensus["auto"])
