"""What an analysis holds. docs/api.md describes each field."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from concordance.agreement.cohen import PairKappa, PairSummary
from concordance.agreement.hamming import Distances
from concordance.agreement.raters import Calling
from concordance.intervals import Estimate
from concordance.plain import plain_fields
from concordance.truth.accuracy import Accuracy, Verification
from concordance.truth.inference import Consensus, Method, ModelFit


@dataclass(frozen=True)
class Finding:
    """Something worth saying about a question: the sentence, and the facts that it was made from."""

    kind: str
    question: str
    rater: str | None
    text: str
    facts: Mapping[str, Any]


@dataclass(frozen=True)
class WeightedAgreement:
    """The coefficients of an ordinal question under one weighting."""

    cohen_kappa: list[PairKappa]
    cohen_summary: PairSummary
    fleiss_kappa: Estimate
    gwet_ac2: Estimate
    intra_rater_kappa: Mapping[str, Estimate]


@dataclass(frozen=True)
class RaterAnalysis:
    answered: int
    cannot_assess: int
    against_consensus: Accuracy
    kappa_without: Estimate
    calling: Mapping[str, Calling]
    intra_rater_kappa: Estimate
    reason: str | None


@dataclass(frozen=True)
class ConsensusCounts:
    """Images by status and by answer. `reason` says why the majority stood in for a model."""

    statuses: Mapping[str, int]
    answers: Mapping[str, int]
    ties: int
    casting_votes: int
    reason: str | None


@dataclass(frozen=True)
class QuestionAnalysis:
    label: str
    kind: str
    levels: tuple[str, ...]
    criterion: bool
    images: int
    answers: int
    cannot_assess: int
    prevalence: Mapping[str, Estimate]
    cohen_kappa: list[PairKappa]
    cohen_summary: PairSummary
    fleiss_kappa: Estimate
    band: str | None
    gwet_ac1: Estimate
    krippendorff_alpha: Estimate
    percent_agreement: Estimate
    positive_agreement: Estimate
    negative_agreement: Estimate
    specific_agreement: Mapping[str, Estimate]
    weighted: Mapping[str, WeightedAgreement]
    krippendorff_alpha_ordinal: Estimate
    dawid_skene: ModelFit
    consensus: Mapping[Method, ConsensusCounts]
    raters: Mapping[str, RaterAnalysis]
    reference: Verification | None
    accuracy: Mapping[str, Accuracy]
    consensus_accuracy: Mapping[Method, Accuracy]
    summary: str = ""


@dataclass(frozen=True)
class Settings:
    anchor: bool
    pool_repeats: bool
    seniority: Mapping[str, float]
    agreement_images: int | None
    confidence: float
    dawid_skene_tolerance: float
    dawid_skene_max_iterations: int


@dataclass(frozen=True)
class PairListing:
    """`total` pairs of raters share an image, and `listed` of them appear. `rule` says which, when not all do."""

    total: int
    listed: int
    rule: str | None


@dataclass(frozen=True)
class TruthDistances:
    """Each rater (a) to each ground truth (b), and the ground truths to each other."""

    raters: list[Distances]
    methods: list[Distances]


@dataclass(frozen=True, eq=False)
class Analysis:
    """`raters`, and every figure for a rater or a pair, cover people only. `readings` include the `anonymous_votes`."""

    images: int
    images_read: int
    raters: tuple[str, ...]
    readings: int
    anonymous_votes: int
    repeats: int
    readings_per_rater: Mapping[str, int]
    criteria: tuple[str, ...]
    diagnosis: str | None
    method: Method
    settings: Settings
    pairs: PairListing
    hamming: list[Distances]
    truth_hamming: TruthDistances
    ties: Mapping[Method, int]
    questions: Mapping[str, QuestionAnalysis]
    findings: list[Finding]
    warnings: list[str]
    consensus: Mapping[Method, Consensus]

    def to_dict(self) -> dict[str, Any]:
        """Everything but the answers for each image, as strict JSON."""
        return plain_fields(self, leave_out=("consensus",))
