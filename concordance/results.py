"""What an analysis holds. docs/api.md describes each field."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Protocol, cast

from concordance.agreement.cohen import PairKappa, PairSummary
from concordance.agreement.hamming import Distances
from concordance.agreement.raters import Calling
from concordance.intervals import Estimate
from concordance.protocol.kinds import KINDS
from concordance.report.findings import Finding, summary_of
from concordance.report.language import gettext_noop
from concordance.report.links import Links
from concordance.report.table import Table
from concordance.report.titled import Titled
from concordance.to_json import fields_to_json
from concordance.truth.accuracy import Accuracy, Verification
from concordance.truth.calibration import Calibration
from concordance.truth.inference import Consensus, Method, ModelFit
from concordance.truth.picture_evidence import PictureAid

RESULT_FORMAT = 6  # raise it when what a worker stores changes, and every study is computed afresh

NOT_BINARY = Estimate.undefined(gettext_noop("The question is not binary: see the specific agreement on each answer."))


class OtherQuestionAnalysis(Protocol):
    """The result of a question whose answers are not categories. It brings its own sentence and tables."""

    @property
    def label(self) -> str: ...

    @property
    def title(self) -> str: ...

    @property
    def kind(self) -> str: ...

    @property
    def has_reference(self) -> bool: ...

    @property
    def summary(self) -> str:
        """One plain sentence, which names the question."""

    @property
    def methods(self) -> str:
        """How it was analysed, for a paper."""

    @property
    def cannot_assess(self) -> int: ...

    def tables(self, key: str, links: Links, raters: Collection[str] | None = None) -> list[Table]:
        """For the question `key`, with figures that lead to `links`. An overview shows only the first.

        Given `raters`, only those have rows.
        """

    def by_rater(self, key: str, links: Links, raters: Collection[str] | None = None) -> list[Table]:
        """Those of them that have a row for each rater."""


@dataclass(frozen=True)
class WeightedAgreement:
    """The coefficients of an ordinal question under one weighting."""

    cohen_kappa: Sequence[PairKappa]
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
class QuestionAnalysis(Titled):
    """The result of a question whose answers are categories."""

    label: str
    kind: str
    levels: tuple[str, ...]
    criterion: bool
    images: int
    answers: int
    cannot_assess: int
    prevalence: Mapping[str, Estimate]
    cohen_kappa: Sequence[PairKappa]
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
    calibration: Mapping[Method, Calibration]
    picture: PictureAid | None
    findings: tuple[Finding, ...] = ()

    @property
    def is_yes_or_no(self) -> bool:
        return self.positive_agreement.reason != NOT_BINARY.reason

    @property
    def summary(self) -> str:
        """The agreement and its best explanation, to stand above the question's figures."""
        return summary_of(self.findings)

    def to_dict(self) -> dict[str, Any]:
        return fields_to_json(self, derived=("summary",))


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
class SharedImages:
    a: str
    b: str
    images: int


@dataclass(frozen=True)
class LowKappas:
    """Of the listed pairs' kappas on every question, those `measured`, on `enough` images, and of these `low`.

    `by_rater` has the two raters who are in most of the last.
    """

    measured: int
    enough: int
    low: int
    by_rater: Mapping[str, int]


@dataclass(frozen=True)
class Tendencies:
    """The raters who share enough images to be `judged`, and on how many answers each is `leaning`, if any."""

    judged: tuple[str, ...]
    leaning: Mapping[str, int]


@dataclass(frozen=True)
class PairListing:
    """`total` pairs of raters share an image, and `listed` of them appear. `rule` says which, when not all do."""

    total: int
    listed: int
    rule: str | None
    shared: list[SharedImages]
    kappas: LowKappas


@dataclass(frozen=True)
class TruthDistances:
    """Each rater (a) to each ground truth (b), one method after another, and the ground truths to each other."""

    raters: Sequence[Distances]
    methods: list[Distances]


def _type_for_its_kind(stored: Mapping[str, Any]) -> type:
    return KINDS[stored["kind"]].result_type()


@dataclass(frozen=True, eq=False)
class Statistics:
    """The part of an analysis that is stored as JSON.

    `raters`, and every figure for a rater or a pair, cover people only. `readings` include the `anonymous_votes`.
    Each of the `questions` has its kind's own type of result, so use `categorical` where any kind may occur.
    """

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
    tendencies: Tendencies
    hamming: Sequence[Distances]
    truth_hamming: TruthDistances
    ties: Mapping[Method, int]
    questions: Mapping[str, Annotated[QuestionAnalysis, _type_for_its_kind]]
    warnings: list[str]

    @property
    def categorical(self) -> dict[str, QuestionAnalysis]:
        """The questions that have a kappa, and share the study's tables."""
        return {key: found for key, found in self.questions.items() if isinstance(found, QuestionAnalysis)}

    @property
    def other_questions(self) -> dict[str, OtherQuestionAnalysis]:
        """The rest, each of which is shown by itself."""
        others = {key: found for key, found in self.questions.items() if not isinstance(found, QuestionAnalysis)}
        return cast(dict[str, OtherQuestionAnalysis], others)

    @property
    def findings(self) -> list[Finding]:
        return [finding for question in self.categorical.values() for finding in question.findings]

    def to_dict(self) -> dict[str, Any]:
        """Everything but the answers for each image, as strict JSON."""
        return fields_to_json(self, leave_out=("consensus",), derived=("findings",))


@dataclass(frozen=True, eq=False)
class Analysis(Statistics):
    """The statistics, and each method's answers for every image."""

    consensus: Mapping[Method, Consensus]
