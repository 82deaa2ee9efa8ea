"""Analyse a study as it stands. Workers store this; releases, fits and training use it directly."""

from dataclasses import dataclass
from typing import cast

from annotations.consensus import final_consensus, review
from annotations.database import consistent_read
from annotations.studies.snapshot import Snapshot, take_snapshot
from concordance.analysis import Analysis, analyze
from concordance.intervals import Floats
from concordance.truth.inference import Method, certainty_of


@dataclass(frozen=True, eq=False)
class Inputs:
    snapshot: Snapshot
    decisions: list[final_consensus.Decided]
    contradicted: list[int]


@dataclass(frozen=True, eq=False)
class Computation:
    """`truth` is final: the study's own method, overruled by decisions. Its rows follow `snapshot.labels.images`.

    `certainty` is the calibrated probability of each of the method's own answers, before decisions.
    """

    snapshot: Snapshot
    analysis: Analysis
    truth: final_consensus.Truth
    certainty: Floats
    review: review.Review


def read_inputs(study_id: int) -> Inputs:
    """Wrap this in your own `consistent_read()` to read more at the same revision."""
    with consistent_read():
        snapshot = take_snapshot(study_id)
        study = snapshot.study
        return Inputs(
            snapshot,
            final_consensus.decided(final_consensus.standing_decisions(study)),
            review.contradicted_decisions(study),
        )


def compute(inputs: Inputs) -> Computation:
    """Call outside any transaction."""
    snapshot = inputs.snapshot
    method = cast(Method, snapshot.study.method)
    analysis = analyze(
        snapshot.labels,
        reference=snapshot.reference,
        seniority=snapshot.seniority,
        method=method,
        anchor=snapshot.study.anchor,
        agreement_images=snapshot.agreement_images,
        uncorrected=snapshot.uncorrected,
    )
    chosen = analysis.consensus[method]
    inferred = final_consensus.Truth(chosen.answers, chosen.probability, chosen.status)
    truth = final_consensus.overrule(snapshot.labels.protocol, snapshot.image_ids, inferred, inputs.decisions)
    certainty = certainty_of(chosen, analysis.consensus["auto"])
    to_review = review.build_review(snapshot, truth, certainty, inputs.contradicted)
    return Computation(snapshot, analysis, truth, certainty, to_review)
