"""Everything that a study's readings say: agreement, its explanation, the ground truth and accuracy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from concordance import findings
from concordance.agreement import coefficients, hamming
from concordance.agreement.bands import band
from concordance.agreement.cohen import PairKappa, PairTables
from concordance.agreement.raters import calling, outvoted_beyond_chance
from concordance.agreement.retest import Retest, Uncorrected
from concordance.errors import InputError
from concordance.intervals import Estimate, Floats
from concordance.labels import CANNOT_ASSESS, UNANSWERED, Codes, Labels, LabelSet, is_anonymous
from concordance.matching import Matched, reference_answers
from concordance.results import (
    Analysis,
    ConsensusCounts,
    PairListing,
    QuestionAnalysis,
    RaterAnalysis,
    Settings,
    TruthDistances,
    WeightedAgreement,
)
from concordance.tables.names import listed
from concordance.truth import dawid_skene
from concordance.truth.accuracy import NO_DATA, Accuracy, Verification, score_consensus, score_each, verification
from concordance.truth.inference import (
    ADJUDICATED,
    DEFAULT_METHOD,
    METHODS,
    STATUSES,
    TIE,
    Ballot,
    Consensus,
    Method,
    Verdict,
    assemble,
    check_method,
    years_of,
)
from concordance.votes import Mask, Positions, Votes, collect_votes, tally

__all__ = ["Analysis", "analyze"]

_Figure = TypeVar("_Figure")

MAX_LISTED_PAIRS = 1000  # every pair of 45 raters
NOT_BINARY = Estimate.undefined("The question is not binary: see the specific agreement on each answer.")
NOT_ORDINAL = Estimate.undefined("The question is not ordinal.")
SCORED_UNANCHORED = "The consensus is anchored to this reference, so it is scored as fitted without the anchor."
UNEVEN_IMAGES = (
    "Doubtful images went to more raters, so those who read later had harder ones. Do not rank them by this."
)


def analyze(
    labels: Labels,
    *,
    reference: LabelSet | None = None,
    seniority: Mapping[str, float] | None = None,
    method: Method = DEFAULT_METHOD,
    anchor: bool = False,
    agreement_images: NDArray[np.bool_] | None = None,
    pool_repeats: bool = False,
    uncorrected: Sequence[Uncorrected] = (),
) -> Analysis:
    """Measure agreement, and infer the ground truth by every method.

    Args:
        labels: The readings.
        reference: True answers, matched by question key, level name and image name.
        seniority: Years of experience by rater, for the majority's casting vote.
        method: The ground truth that raters are compared with: `auto`, `majority` or `dawid-skene`.
        anchor: Whether the reference also guides the ground truth.
        agreement_images: A mask over `labels.images`. It restricts the raters' agreement with each other and with the
            consensus.
        pool_repeats: Hands repeats to the models. Otherwise they feed intra-rater kappa alone.
        uncorrected: Answers as first given, which replace the labels' for intra-rater kappa.

    Returns:
        Every figure, by question, and each consensus. Its attributes follow the JSON in docs/api.md.
    """
    check_method(method)
    first = compared = labels.occasion == 0
    if agreement_images is not None:
        agreement_images = np.asarray(agreement_images, dtype=bool)
        if agreement_images.shape != (len(labels.images),):
            raise InputError(f"agreement_images needs one value for each of the {len(labels.images)} images.")
        compared = first & agreement_images[labels.image]
    paired = compared if labels.is_person.all() else compared & labels.is_person[labels.rater]
    pairs, listing = _listed_pairs(labels, paired)
    matched = reference_answers(reference, labels)
    years = years_of(labels, seniority)
    retest, pooled = Retest.of(labels, uncorrected), pool_repeats and not first.all()
    study = _Study(labels, method, years, first, compared, paired, pairs, retest, matched, anchor, pooled)

    questions, verdicts, found = {}, [], []
    for column, key in enumerate(labels.protocol.keys):
        question, verdict, dissenters = study.analyze_question(column)
        own = findings.find(key, question, method, dissenters)
        questions[key] = replace(question, summary=findings.summarise(question, own))
        verdicts.append(verdict)
        found += own
    anchored = anchor and bool(matched)
    consensus = {name: assemble(labels, name, (verdict[name] for verdict in verdicts), anchored) for name in METHODS}

    words = hamming.Codewords.of(labels.protocol, labels.answers)
    readings = np.bincount(labels.rater[first], minlength=len(labels.raters)).tolist()
    readings_per_rater = _by_person(labels, readings)
    return Analysis(
        images=len(labels.images),
        images_read=int(np.count_nonzero(np.bincount(labels.image))),
        raters=tuple(readings_per_rater),
        readings=sum(readings),
        anonymous_votes=sum(readings) - sum(readings_per_rater.values()),
        repeats=len(first) - sum(readings),
        readings_per_rater=readings_per_rater,
        criteria=tuple(question.key for question in labels.protocol.criteria),
        diagnosis=labels.protocol.diagnosis,
        method=method,
        settings=Settings(
            anchor=anchored,
            pool_repeats=pooled,
            seniority={name: y for name, y in zip(labels.raters, years.tolist(), strict=True) if np.isfinite(y)},
            agreement_images=None if agreement_images is None else int(agreement_images.sum()),
            confidence=0.95,
            dawid_skene_tolerance=dawid_skene.TOLERANCE,
            dawid_skene_max_iterations=dawid_skene.MAX_ITERATIONS,
        ),
        pairs=listing,
        hamming=hamming.between_raters(labels, words, paired, pairs),
        truth_hamming=_truth_distances(labels, words, compared, consensus),
        ties={name: sum(question.consensus[name].ties for question in questions.values()) for name in METHODS},
        questions=questions,
        findings=found,
        warnings=_reference_warnings(labels, reference),
        consensus=consensus,
    )


@dataclass(frozen=True, eq=False)
class _Study:
    """What the questions share. `first` marks first readings, and `compared` those that count toward agreement.

    `paired` are the compared readings that a person made.
    """

    labels: Labels
    method: Method
    years: Floats
    first: Mask
    compared: Mask
    paired: Mask
    pairs: Positions
    retest: Retest
    reference: Mapping[str, Matched]
    anchor: bool
    pooled: bool

    def analyze_question(self, column: int) -> tuple[QuestionAnalysis, dict[Method, Verdict], set[str]]:
        labels, question = self.labels, self.labels.protocol.questions[column]
        reference = self.reference.get(question.key)
        ballot = Ballot.of(labels, column, self.first, self.years, None, self.pooled)
        verdicts = unanchored = {name: ballot.verdict(name) for name in METHODS}
        if reference and self.anchor:
            anchored = Ballot.of(labels, column, self.first, self.years, reference.on_protocol_levels(), self.pooled)
            verdicts = {name: anchored.verdict(name) for name in METHODS}

        votes = ballot.votes if self.compared is self.first else collect_votes(labels, column, self.compared)
        named_votes = votes if self.paired is self.compared else collect_votes(labels, column, self.paired)
        splits, tables = coefficients.Splits.of(votes), PairTables.between_raters(named_votes)
        given = np.where(self.first, labels.answers[:, column], np.int16(UNANSWERED))
        raters = self._raters(column, given, votes, splits, verdicts[self.method].answers)
        specific = {level: coefficients.specific_agreement(splits, code) for code, level in enumerate(question.levels)}
        binary, ordinal = question.kind == "binary", question.kind == "ordinal"
        fleiss = coefficients.fleiss_kappa(splits)
        verified, accuracy, consensus_accuracy = self._score(reference, given, unanchored)
        analysis = QuestionAnalysis(
            label=question.title,
            kind=question.kind,
            levels=question.levels,
            criterion=question.criterion,
            images=int(ballot.votes.weight.sum()),
            answers=int(np.count_nonzero(given >= 0)),
            cannot_assess=int(np.count_nonzero(given == CANNOT_ASSESS)),
            prevalence={level: coefficients.prevalence(splits, code) for code, level in enumerate(question.levels)},
            cohen_kappa=self._pair_kappas(tables),
            cohen_summary=tables.summary(),
            fleiss_kappa=fleiss,
            band=band(fleiss.value),
            gwet_ac1=coefficients.gwet_ac(splits),
            krippendorff_alpha=coefficients.krippendorff_alpha(splits),
            percent_agreement=coefficients.percent_agreement(splits),
            positive_agreement=specific["1"] if binary else NOT_BINARY,
            negative_agreement=specific["0"] if binary else NOT_BINARY,
            specific_agreement=specific,
            weighted={w: self._weighted(column, splits, tables, w) for w in coefficients.WEIGHTINGS if ordinal},
            krippendorff_alpha_ordinal=coefficients.krippendorff_alpha(splits, ordinal=True)
            if ordinal
            else NOT_ORDINAL,
            dawid_skene=verdicts["dawid-skene"].fit,
            consensus={name: _count(verdict, question.levels) for name, verdict in verdicts.items()},
            raters=raters,
            reference=verified,
            accuracy=accuracy,
            consensus_accuracy=consensus_accuracy,
        )
        outvoted = np.flatnonzero(outvoted_beyond_chance(votes, len(labels.protocol.questions), labels.is_person))
        return analysis, verdicts, {labels.raters[rater] for rater in outvoted}

    def _pair_kappas(self, tables: PairTables, weighting: coefficients.Weighting | None = None) -> list[PairKappa]:
        names = self.labels.raters
        return [
            PairKappa(names[key // len(names)], names[key % len(names)], kappa)
            for key, kappa in zip(self.pairs.tolist(), tables.kappas(self.pairs, weighting), strict=True)
        ]

    def _weighted(
        self, column: int, splits: coefficients.Splits, tables: PairTables, weighting: coefficients.Weighting
    ) -> WeightedAgreement:
        intra = self.retest.kappas(column, weighting)
        return WeightedAgreement(
            cohen_kappa=self._pair_kappas(tables, weighting),
            cohen_summary=tables.summary(weighting),
            fleiss_kappa=coefficients.fleiss_kappa(splits, weighting),
            gwet_ac2=coefficients.gwet_ac(splits, weighting),
            intra_rater_kappa=_by_person(self.labels, intra),
        )

    def _raters(
        self, column: int, given: Codes, votes: Votes, splits: coefficients.Splits, truth: Codes
    ) -> dict[str, RaterAnalysis]:
        labels, question = self.labels, self.labels.protocol.questions[column]
        count = len(labels.raters)
        by_code = tally((labels.rater, given - CANNOT_ASSESS), (count, len(question.levels) - CANNOT_ASSESS))
        answered, cannot_assess = by_code[:, -CANNOT_ASSESS:].sum(axis=1), by_code[:, 0]
        compared = np.where(self.compared, given, np.int16(UNANSWERED))
        scores = score_each(labels.rater, count, compared, truth[labels.image], question.levels)
        without = coefficients.fleiss_without_each_rater(votes, splits)
        callings = calling(votes, question, len(labels.protocol.questions), labels.is_person)
        intra = self.retest.kappas(column)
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
        self, reference: Matched | None, given: Codes, verdicts: Mapping[Method, Verdict]
    ) -> tuple[Verification | None, dict[str, Accuracy], dict[Method, Accuracy]]:
        if reference is None:
            return None, {}, {}
        labels, notes = self.labels, [SCORED_UNANCHORED] if self.anchor else []
        if self.compared is not self.first:
            notes.append(UNEVEN_IMAGES)
        verified = verification(reference, verdicts["majority"], " ".join(notes) or None)
        truth = reference.answers[labels.image]
        raters = score_each(labels.rater, len(labels.raters), given, truth, reference.levels, verified)
        methods = {name: score_consensus(verdict, reference, verified) for name, verdict in verdicts.items()}
        return verified, _by_person(labels, raters), methods


def _by_person(labels: Labels, by_rater: Sequence[_Figure]) -> dict[str, _Figure]:
    return {name: figure for name, figure in zip(labels.raters, by_rater, strict=True) if not is_anonymous(name)}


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


def _listed_pairs(labels: Labels, rows: Mask) -> tuple[Positions, PairListing]:
    """The rising keys, a × raters + b, of the pairs of raters to list."""
    shape = (len(labels.images), len(labels.raters))
    read = sparse.csr_array((np.ones(rows.sum()), (labels.image[rows], labels.rater[rows])), shape=shape)
    shared = sparse.triu(read.T @ read, k=1)
    keys = shared.row.astype(np.intp) * shape[1] + shared.col
    chosen = np.sort(keys[np.lexsort((keys, -shared.data))[:MAX_LISTED_PAIRS]])
    rule = f"Only the {MAX_LISTED_PAIRS:,} pairs that share the most images are listed. Means over pairs use them all."
    return chosen, PairListing(len(keys), len(chosen), rule if len(chosen) < len(keys) else None)


def _truth_distances(
    labels: Labels, words: hamming.Codewords, rows: Mask, consensus: Mapping[Method, Consensus]
) -> TruthDistances:
    if not words.length:
        return TruthDistances([], [])
    truths = {name: hamming.Codewords.of(labels.protocol, truth.answers) for name, truth in consensus.items()}
    return TruthDistances(
        [row for name, truth in truths.items() for row in hamming.raters_to_truth(labels, words, rows, name, truth)],
        [hamming.Distances.of(a, b, truths[a].histogram(truths[b])) for a, b in combinations(truths, 2)],
    )


def _reference_warnings(labels: Labels, reference: LabelSet | None) -> list[str]:
    """What the reference holds that matches nothing, which is usually a slip in a name."""
    if reference is None:
        return []
    warnings = []
    if keys := [key for key in reference.protocol.keys if key not in labels.protocol.keys]:
        warnings.append(f"The reference has questions that the labels lack, which are not used: {listed(keys)}.")
    if images := sorted(set(reference.images).difference(labels.images)):
        warnings.append(
            f"The labels lack {len(images):,} of the reference's {len(reference.images):,} images, such as {images[0]}."
        )
    return warnings
