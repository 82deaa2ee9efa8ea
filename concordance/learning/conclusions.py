"""What an experiment's test images show about its two models."""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import stdtr

from concordance.agreement.comparison import QuestionComparison, holm
from concordance.learning.results import Evaluation, ExperimentResults, Measures, TestedQuestion

FEW_CASES = 10  # positives, and negatives, from different lesions or patients
LEVEL = 0.05


@dataclass(frozen=True)
class Contest:
    """The two models on one question. `evaluations` and `guessing` are by model, "A" and "B"."""

    key: str
    question: TestedQuestion
    comparison: QuestionComparison
    evaluations: dict[str, Evaluation]
    guessing: dict[str, bool]

    @property
    def cases(self) -> int:
        """The lesions or patients of the rarer class."""
        question = self.question
        images = min(question.positives, question.n - question.positives)
        return images if question.rarer_cases is None else question.rarer_cases

    @property
    def has_few_cases(self) -> bool:
        return self.cases < FEW_CASES

    @property
    def by_reference(self) -> bool:
        """Labels made by raters are no independent judge of a model that learned from those raters."""
        return self.question.from_reference == self.question.n

    @property
    def keener(self) -> str | None:
        """The model that says yes significantly more often, if either does."""
        test = self.comparison
        if not test.is_significant or test.only_a is None or test.only_b is None or test.only_a == test.only_b:
            return None
        return "A" if test.only_a > test.only_b else "B"


def contests(results: ExperimentResults, a: Measures, b: Measures) -> list[Contest]:
    """Returns a contest for each question in the `results`, between the models with the cards `a` and `b`."""
    models = {"A": a, "B": b}
    return [
        Contest(
            key,
            results.questions[key],
            results.comparison.questions[key],
            {name: model.test[key] for name, model in models.items()},
            {name: model.questions[key].may_be_guessing for name, model in models.items()},
        )
        for key in results.order
    ]


def higher_auc(found: Sequence[Contest]) -> dict[str, str]:
    """Returns, by key, the model whose AUC is higher after Holm's correction, among the contests `found`.

    A contest with few cases has no winner. Nor does a model that merely guesses win, even beside one that is worse.
    """
    judged = {contest.key: contest for contest in found if not contest.has_few_cases}
    corrected = holm({key: _p_of_gain(contest) for key, contest in judged.items()})
    winners = {}
    for key, contest in judged.items():
        model = "B" if (contest.question.auc_gain.value or 0) > 0 else "A"
        interval = contest.evaluations[model].auc.ci
        if corrected[key] < LEVEL and interval and interval[0] > 0.5:
            winners[key] = model
    return winners


def _p_of_gain(contest: Contest) -> float:
    """Student's t on the cases of the rarer class. Where all of them show the same gain, a sign test."""
    gain, cases = contest.question.auc_gain, contest.cases
    if not gain.value:
        return 1.0
    return 2 * float(stdtr(cases - 1, -abs(gain.value) / gain.se)) if gain.se else 2.0 ** (1 - cases)
