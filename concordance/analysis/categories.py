"""The analysis of a question whose answers are categories."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from concordance import findings
from concordance.agreement import coefficients
from concordance.agreement.bands import band
from concordance.agreement.cohen import PairKappa, PairTables
from concordance.agreement.raters import calling, outvoted_beyond_chance
from concordance.analysis.material import UNEVEN_IMAGES, Material, Outcome, by_person
from concordance.intervals import Estimate
from concordance.labels import CANNOT_ASSESS, UNANSWERED, Codes
from concordance.matching import Matched
from concordance.results import (
    NOT_BINARY,
    ConsensusCounts,
    QuestionAnalysis,
    RaterAnalysis,
    WeightedAgreement,
)
from concordance.truth.accuracy import NO_DATA, Accuracy, Verification, score_consensus, score_each, verification
from concordance.truth.inference import (
    ADJUDICATED,
    METHODS,
    STATUSES,
    TIE,
    Ballot,
    Method,
    Verdict,
)
from concordance.votes import Votes, collect_votes, tally

NOT_ORDINAL = Estimate.undefined("The question is not ordinal.")
SCORED_UNANCHORED = "The consensus is anchored to this reference, so it is scored as fitted without the anchor."


def analyze_categories(material: Material, column: int) -> Outcome:
    labels, question = material.labels, material.labels.protocol.questions[column]
    reference = material.reference.get(question.key)
    ballot = Ballot.of(material.poll(column))
    verdicts = unanchored = {name: ballot.verdict(name) for name in METHODS}
    if question.key in material.anchors:
        anchored = Ballot.of(material.poll(column, material.anchors[question.key]))
        verdicts = {name: anchored.verdict(name) for name in METHODS}

    votes = ballot.votes if material.compared is material.first else collect_votes(labels, column, material.compared)
    named_votes = votes if material.paired is material.compared else collect_votes(labels, column, material.paired)
    splits, tables = coefficients.Splits.of(votes), PairTables.between_raters(named_votes)
    given = np.where(material.first, labels.answers[:, column], np.int16(UNANSWERED))
    raters = _raters(material, column, given, votes, splits, verdicts[material.method].answers)
    specific = {level: coefficients.specific_agreement(splits, code) for code, level in enumerate(question.levels)}
    binary, ordinal = question.answers.are_yes_or_no, question.answers.are_grades
    fleiss = coefficients.fleiss_kappa(splits)
    verified, accuracy, consensus_accuracy = _score(material, reference, given, unanchored)
    analysis = QuestionAnalysis(
        label=question.title,
        kind=question.kind,
        levels=question.levels,
        criterion=question.criterion,
        images=int(ballot.votes.weight.sum()),
        answers=int(np.count_nonzero(given >= 0)),
        cannot_assess=int(np.count_nonzero(given == CANNOT_ASSESS)),
        prevalence={level: coefficients.prevalence(splits, code) for code, level in enumerate(question.levels)},
        cohen_kappa=_pair_kappas(material, tables),
        cohen_summary=tables.summary(),
        fleiss_kappa=fleiss,
        band=band(fleiss.value),
        gwet_ac1=coefficients.gwet_ac(splits),
        krippendorff_alpha=coefficients.krippendorff_alpha(splits),
        percent_agreement=coefficients.percent_agreement(splits),
        positive_agreement=specific["1"] if binary else NOT_BINARY,
        negative_agreement=specific["0"] if binary else NOT_BINARY,
        specific_agreement=specific,
        weighted={w: _weighted(material, column, splits, tables, w) for w in coefficients.WEIGHTINGS if ordinal},
        krippendorff_alpha_ordinal=coefficients.krippendorff_alpha(splits, ordinal=True) if ordinal else NOT_ORDINAL,
        dawid_skene=verdicts["dawid-skene"].fit,
        consensus={name: _count(verdict, question.levels) for name, verdict in verdicts.items()},
        raters=raters,
        reference=verified,
        accuracy=accuracy,
        consensus_accuracy=consensus_accuracy,
    )
    outvoted = np.flatnonzero(outvoted_beyond_chance(votes, len(labels.protocol.categorical), labels.is_person))
    found = findings.find(question.key, analysis, material.method, {labels.raters[rater] for rater in outvoted})
    return Outcome(replace(analysis, findings=found), verdicts)


def _pair_kappas(
    material: Material, tables: PairTables, weighting: coefficients.Weighting | None = None
) -> list[PairKappa]:
    names = material.labels.raters
    return [
        PairKappa(names[key // len(names)], names[key % len(names)], kappa)
        for key, kappa in zip(material.pairs.tolist(), tables.kappas(material.pairs, weighting), strict=True)
    ]


def _weighted(
    material: Material, column: int, splits: coefficients.Splits, tables: PairTables, weighting: coefficients.Weighting
) -> WeightedAgreement:
    intra = material.retest.kappas(column, weighting)
    return WeightedAgreement(
        cohen_kappa=_pair_kappas(material, tables, weighting),
        cohen_summary=tables.summary(weighting),
        fleiss_kappa=coefficients.fleiss_kappa(splits, weighting),
        gwet_ac2=coefficients.gwet_ac(splits, weighting),
        intra_rater_kappa=by_person(material.labels, intra),
    )


def _raters(
    material: Material, column: int, given: Codes, votes: Votes, splits: coefficients.Splits, truth: Codes
) -> dict[str, RaterAnalysis]:
    labels, question = material.labels, material.labels.protocol.questions[column]
    count = len(labels.raters)
    by_code = tally((labels.rater, given - CANNOT_ASSESS), (count, len(question.levels) - CANNOT_ASSESS))
    answered, cannot_assess = by_code[:, -CANNOT_ASSESS:].sum(axis=1), by_code[:, 0]
    compared = np.where(material.compared, given, np.int16(UNANSWERED))
    scores = score_each(labels.rater, count, compared, truth[labels.image], question.levels)
    without = coefficients.fleiss_without_each_rater(votes, splits)
    callings = calling(votes, question, len(labels.protocol.categorical), labels.is_person)
    intra = material.retest.kappas(column)
    return {
        name: RaterAnalysis(
            answered=int(answered[rater]),
            cannot_assess=int(cannot_assess[rater]),
            against_consensus=scores[rater],
            kappa_without=without[rater] if answered[rater] else Estimate.undefined(NO_DATA),
            calling=callings[rater],
            intra_rater_kappa=intra[rater],
            reason=None if answered[rater] else NO_DATA,
        )
        for rater, name in enumerate(labels.raters)
        if labels.is_person[rater]
    }


def _score(
    material: Material, reference: Matched | None, given: Codes, verdicts: Mapping[Method, Verdict]
) -> tuple[Verification | None, dict[str, Accuracy], dict[Method, Accuracy]]:
    if reference is None:
        return None, {}, {}
    labels, notes = material.labels, [SCORED_UNANCHORED] if material.anchors else []
    if material.compared is not material.first:
        notes.append(UNEVEN_IMAGES)
    verified = verification(reference, verdicts["majority"], " ".join(notes) or None)
    truth = reference.answers[labels.image]
    raters = score_each(labels.rater, len(labels.raters), given, truth, reference.levels, verified)
    methods = {name: score_consensus(verdict, reference, verified) for name, verdict in verdicts.items()}
    return verified, by_person(labels, raters), methods


def _count(verdict: Verdict, levels: tuple[str, ...]) -> ConsensusCounts:
    statuses = np.bincount(verdict.status, minlength=len(STATUSES)).tolist()
    answers = np.bincount(verdict.answers + 1, minlength=len(levels) + 1)[1:].tolist()
    return ConsensusCounts(
        statuses={name: statuses[code] for code, name in enumerate(STATUSES) if code != ADJUDICATED},
        answers=dict(zip(levels, answers, strict=True)),
        ties=statuses[TIE],
        casting_votes=verdict.casting_votes,
        reason=verdict.fit.reason,
    )
