"""What training and testing measure. Cards and experiments store these as JSON, and `from_json` reads them back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from concordance.agreement.comparison import Comparison
from concordance.intervals import Estimate
from concordance.regions.localisation import Localisation
from concordance.report.titled import Titled


@dataclass(frozen=True)
class Learned:
    """How training went on one question. `colour` is None on an older card, whose settings say it for all."""

    positives: int
    negatives: int
    penalty: float
    threshold: float
    validation_auc: Estimate
    colour: bool | None = None

    @property
    def may_be_guessing(self) -> bool:
        """Whether the model did not clearly beat chance, on its own training labels."""
        return self.validation_auc.ci is None or self.validation_auc.ci[0] <= 0.5


@dataclass(frozen=True)
class CalibrationBin:
    predicted: float
    observed: Estimate


@dataclass(frozen=True)
class Evaluation:
    """One model on one question, against the test truth. `roc` holds (1 − specificity, sensitivity)."""

    auc: Estimate
    sensitivity: Estimate
    specificity: Estimate
    accuracy: Estimate
    brier: float | None
    roc: list[list[float]]
    calibration: list[CalibrationBin]


@dataclass(frozen=True)
class Measures:
    """The figures on a model's card, by question. Only a model from an experiment has a `test`."""

    questions: Mapping[str, Learned]
    test: Mapping[str, Evaluation] = field(default_factory=dict)


@dataclass(frozen=True)
class TestedQuestion(Titled):
    """`rarer_cases` counts the lesions or patients of the rarer class. An older experiment did not count them."""

    label: str
    n: int
    positives: int
    from_reference: int
    auc_gain: Estimate
    rarer_cases: int | None = None


@dataclass(frozen=True)
class ExperimentResults:
    """`order` lists the questions, since PostgreSQL does not keep the order of an object's keys."""

    training_images: int
    test_images: int
    test_groups: int
    order: list[str]
    questions: Mapping[str, TestedQuestion]
    skipped: Mapping[str, str]
    comparison: Comparison
    localisation: Mapping[str, Mapping[str, Localisation]] = field(default_factory=dict)  # by question and model

    @property
    def allows_for_groups(self) -> bool:
        """False for an older experiment whose test images share lesions or patients."""
        counted = all(question.rarer_cases is not None for question in self.questions.values())
        return counted or self.test_groups >= self.test_images
