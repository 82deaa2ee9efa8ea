"""The figures of a reader study. Their names are those of the JSON."""

from dataclasses import dataclass
from typing import Literal

from concordance.intervals import Estimate
from concordance.readers.obuchowski_rockette import Variances
from concordance.readers.ratings import Measure

Pairing = Literal["paired", "other-cases", "other-readers", "none"]


@dataclass(frozen=True)
class Performance:
    """Of a reader in one round, or of a model. `roc` lists [1 − specificity, sensitivity]."""

    name: str
    round: str | None
    auc: Estimate
    sensitivity: Estimate
    specificity: Estimate
    balanced_accuracy: Estimate
    roc: list[list[float]]
    is_graded: bool


@dataclass(frozen=True)
class Contrast:
    """`difference` is the first less the second, over the `readers` who could be compared."""

    first: str
    second: str
    difference: Estimate
    df: float | None
    p: float | None
    readers: int
    pairing: Pairing


@dataclass(frozen=True)
class Measured:
    """One measure. `rounds` are the readers' means on all that they read.

    `difference` is the first round less the second, and `f`, `df` and `p` test all rounds at once. `contrasts` hold
    each pair of rounds, and `against_models` each round less each model.
    """

    rounds: dict[str, Estimate]
    difference: Estimate
    f: float | None
    df: float | None
    p: float | None
    contrasts: list[Contrast]
    against_models: list[Contrast]
    variances: Variances | None


@dataclass(frozen=True)
class Moves:
    """How answers stood in two rounds."""

    stayed_right: int = 0
    wrong_to_right: int = 0
    right_to_wrong: int = 0
    stayed_wrong: int = 0

    @property
    def total(self) -> int:
        return self.stayed_right + self.wrong_to_right + self.right_to_wrong + self.stayed_wrong


@dataclass(frozen=True)
class Changes:
    """From the `first` round to the `second`. The last two are None unless raters were shown a model's answers."""

    first: str
    second: str
    overall: Moves
    raters: dict[str, Moves]
    after_right_advice: Moves | None
    after_wrong_advice: Moves | None


@dataclass(frozen=True)
class Gap:
    """A rater has no answer in a round for so many `images` that they answered in another."""

    rater: str
    round: str
    images: int
    has_none: bool


@dataclass(frozen=True)
class ReaderStudy:
    """Without `has_calls` there is only the AUC. Without `is_graded`, that is the same as the balanced accuracy."""

    positives: int
    negatives: int
    without_truth: int
    rounds: list[str]
    has_calls: bool
    is_graded: bool
    auc: Measured
    sensitivity: Measured
    specificity: Measured
    balanced_accuracy: Measured
    readers: list[Performance]
    models: list[Performance]
    changes: list[Changes]
    missing: list[Gap]

    @property
    def measures(self) -> list[Measure]:
        """Those that say something."""
        of_calls: list[Measure] = ["sensitivity", "specificity", "balanced_accuracy"] if self.has_calls else []
        return ["auc", *of_calls] if self.is_graded else of_calls

    def measured(self, measure: Measure) -> Measured:
        found: Measured = getattr(self, measure)
        return found


@dataclass(frozen=True)
class Group:
    """`difference` is this group less the one that it is compared with. A small group has a reason in its place."""

    name: str
    members: int
    estimate: Estimate
    difference: Estimate | None
    is_small: bool


@dataclass(frozen=True)
class Split:
    """One result in each group. The first group is the one that the others are compared with.

    `measure` is `fleiss_kappa` of the question `of`, or a measure of accuracy in the round `of`. With `less`, it is the
    gain over that round.
    """

    measure: str
    of: str
    less: str | None
    groups: list[Group]


@dataclass(frozen=True)
class Subgroups:
    """`unknown` images or raters have no value of the field, and `left_out` are in groups too many to show."""

    field: str
    of_raters: bool
    unknown: int
    left_out: int
    splits: list[Split]
