"""The analysis of a question whose answers are categories."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from concordance import findings
from concordance.agreement import coefficients
from concordance.agreement.bands import band
from concordance.agreement.cohen import PairTables
from concordance.agreement.stances import Splits
from concordance.analysis.counting import QuestionCounts
from concordance.analysis.detail import QuestionDetail
from concordance.analysis.material import UNEVEN_IMAGES, Material, Outcome
from concordance.analysis.verdicts import verdicts_of
from concordance.intervals import Estimate, Floats
from concordance.labels import CANNOT_ASSESS
from concordance.report.language import gettext_noop
from concordance.results import NOT_BINARY, ConsensusCounts, QuestionAnalysis, WeightedAgreement
from concordance.truth.accuracy import Accuracy, Verification, score_consensus, verification
from concordance.truth.calibration import Calibration
from concordance.truth.inference import (
    ADJUDICATED,
    METHODS,
    SPLIT,
    STATUSES,
    TIE,
    UNREAD,
    Method,
    ModelFit,
    Verdict,
    methods_beside,
)
from concordance.truth.picture_evidence import PictureAid

NOT_ORDINAL = Estimate.undefined(gettext_noop("The question is not ordinal."))
SCORED_UNANCHORED = gettext_noop(
    "The consensus is anchored to this reference, so it is scored as fitted without the anchor."
)


class Fitted(NamedTuple):
    """What only a fit of the whole study can say of a question. `reasons` say why the majority stood in."""

    dawid_skene: ModelFit
    reasons: Mapping[Method, str | None]
    reference: Verification | None
    consensus_accuracy: Mapping[Method, Accuracy]
    calibration: Mapping[Method, Calibration]
    picture: PictureAid | None

    @classmethod
    def of(cls, found: QuestionAnalysis) -> "Fitted":
        reasons = {method: counts.reason for method, counts in found.consensus.items()}
        return cls(
            found.dawid_skene, reasons, found.reference, found.consensus_accuracy, found.calibration, found.picture
        )


def analyze_categories(material: Material, column: int) -> Outcome:
    question = material.labels.protocol.questions[column]
    votes, verdicts, unanchored, calibration, picture = verdicts_of(material, column)
    reasons = {name: verdict.fit.reason for name, verdict in verdicts.items()}
    scored = _score(material, question.key, unanchored)
    fitted = Fitted(verdicts["dawid-skene"].fit, reasons, *scored, calibration, picture)
    counts = QuestionCounts.of(material, column, votes, verdicts)
    detail = QuestionDetail(material.roster, question, lambda: counts)
    overview = describe(detail, material.method, fitted)
    if not material.roster.keeps_every_pair:
        detail.counts = counts = replace(counts, pairs=detail.listed_pairs)
    return Outcome(overview, verdicts, detail)


def describe(detail: QuestionDetail, method: Method, fitted: Fitted) -> QuestionAnalysis:
    """Returns a question's figures, less those of single raters and pairs."""
    question, counts = detail.question, detail.counts
    splits, tables = counts.stances.splits, PairTables.of(counts.pairs)
    given, verdicts = counts.given.dense().sum(axis=0), counts.verdicts.dense()
    specific = {level: coefficients.specific_agreement(splits, code) for code, level in enumerate(question.levels)}
    binary, ordinal = question.answers.are_yes_or_no, question.answers.are_grades
    fleiss = coefficients.fleiss_kappa(splits)
    by_majority = verdicts[METHODS.index("majority")]
    overview = QuestionAnalysis(
        label=question.written_title,
        kind=question.kind,
        levels=question.levels,
        criterion=question.criterion,
        images=int(by_majority.sum() - by_majority[:, UNREAD].sum()),
        answers=int(given[-CANNOT_ASSESS:].sum()),
        cannot_assess=int(given[0]),
        prevalence={level: coefficients.prevalence(splits, code) for code, level in enumerate(question.levels)},
        cohen_kappa=[],
        cohen_summary=tables.summary(),
        fleiss_kappa=fleiss,
        band=band(fleiss.value),
        gwet_ac1=coefficients.gwet_ac(splits),
        krippendorff_alpha=coefficients.krippendorff_alpha(splits),
        percent_agreement=coefficients.percent_agreement(splits),
        positive_agreement=specific["1"] if binary else NOT_BINARY,
        negative_agreement=specific["0"] if binary else NOT_BINARY,
        specific_agreement=specific,
        weighted={weighting: _weighted(splits, tables, weighting) for weighting in coefficients.WEIGHTINGS if ordinal},
        krippendorff_alpha_ordinal=coefficients.krippendorff_alpha(splits, ordinal=True) if ordinal else NOT_ORDINAL,
        dawid_skene=fitted.dawid_skene,
        consensus={
            name: _count(name, table, question.levels, fitted.reasons[name])
            for name, table in zip(methods_beside(method), verdicts, strict=True)
        },
        raters={},
        reference=fitted.reference,
        accuracy={},
        consensus_accuracy=fitted.consensus_accuracy,
        calibration=fitted.calibration,
        picture=fitted.picture,
    )
    return replace(overview, findings=findings.find(question.key, overview, method, detail.facts()))


def _weighted(splits: Splits, tables: PairTables, weighting: coefficients.Weighting) -> WeightedAgreement:
    return WeightedAgreement(
        cohen_kappa=[],
        cohen_summary=tables.summary(weighting),
        fleiss_kappa=coefficients.fleiss_kappa(splits, weighting),
        gwet_ac2=coefficients.gwet_ac(splits, weighting),
        intra_rater_kappa={},
    )


def _score(
    material: Material, key: str, verdicts: Mapping[Method, Verdict]
) -> tuple[Verification | None, dict[Method, Accuracy]]:
    if (reference := material.reference.get(key)) is None:
        return None, {}
    notes = [SCORED_UNANCHORED] if material.anchors else []
    if material.compared is not material.first:
        notes.append(UNEVEN_IMAGES)
    verified = verification(reference, verdicts["majority"], " ".join(notes) or None)
    return verified, {name: score_consensus(verdict, reference, verified) for name, verdict in verdicts.items()}


def _count(method: Method, images: Floats, levels: tuple[str, ...], reason: str | None) -> ConsensusCounts:
    """`images` is this method's part of `QuestionCounts.verdicts`."""
    statuses, answers = (images.sum(axis=axes).astype(np.int64).tolist() for axes in ((0, 2), (0, 1)))
    by_majority = method == "majority" or reason is not None
    return ConsensusCounts(
        statuses={name: statuses[code] for code, name in enumerate(STATUSES) if code != ADJUDICATED},
        answers=dict(zip(levels, answers[1:], strict=True)),
        ties=statuses[TIE],
        casting_votes=int(images[0, SPLIT].sum()) if by_majority else 0,  # nothing else settles an even vote
        reason=reason,
    )
