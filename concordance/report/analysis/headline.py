"""What a study's summary says first about its diagnosis."""

from dataclasses import dataclass

from concordance.intervals import Estimate
from concordance.report import numbers
from concordance.report.analysis.scope import among_compared, diagnosis_key
from concordance.report.language import gettext as _
from concordance.report.links import Links
from concordance.results import QuestionAnalysis, Statistics
from concordance.truth.accuracy import Accuracy


@dataclass(frozen=True)
class KeyFigure:
    name: str
    value: str
    uncertainty: str
    url: str


@dataclass(frozen=True)
class Headline:
    """`confirmation` says how far the reference bears out the consensus. It is blank if that cannot fairly be said."""

    key: str
    title: str
    summary: str
    figures: list[KeyFigure]
    confirmation: str


def headline(statistics: Statistics, links: Links) -> Headline | None:
    """Returns the headline of the diagnosis, or None if the study has no such question."""
    if (key := diagnosis_key(statistics)) is None:
        return None
    question, figures, confirmation = statistics.categorical[key], [], ""
    if (kappa := question.fleiss_kappa).value is not None:
        name = _("Agreement on the diagnosis") if statistics.diagnosis else _("Agreement: %s") % question.title
        url = among_compared(statistics, links).images(question=key, show="shared")
        figures.append(KeyFigure(name, f"κ {numbers.decimal(kappa.value)}", numbers.uncertainty(kappa, 2), url))

    accuracy = question.consensus_accuracy.get(statistics.method)
    if accuracy and (score := _fair_score(question, accuracy)) and score.value is not None:
        narrowed = {"answer": "1"} if question.is_yes_or_no else {"with_ties": "1" if accuracy.ties else None}
        url = links.images(question=key, a=f"consensus:{statistics.method}", b="reference", **narrowed)
        confirmation = _confirmation(question, accuracy, score)
        if statistics.settings.anchor:  # the answers of the fit that was scored are not kept
            url = "#reference"
            confirmation = _("This is for the consensus as fitted without the anchor.") + f" {confirmation}"
        name = _("PPV of the consensus") if question.is_yes_or_no else _("Accuracy of the consensus")
        figures.append(KeyFigure(name, numbers.decimal(score.value, 3), numbers.uncertainty(score, 2), url))
    title = _("The diagnosis") if statistics.diagnosis else question.title
    return Headline(key, title, question.summary, figures, confirmation)


def _fair_score(question: QuestionAnalysis, accuracy: Accuracy) -> Estimate | None:
    """Partial verification biases accuracy, and leaves PPV alone."""
    if question.is_yes_or_no:
        return accuracy.ppv
    return None if question.reference and question.reference.partial_verification else accuracy.accuracy


def _confirmation(question: QuestionAnalysis, accuracy: Accuracy, score: Estimate) -> str:
    right = accuracy.confusion[1, 1] if question.is_yes_or_no else accuracy.confusion.trace()
    if question.is_yes_or_no:
        said = _("Where the consensus is yes and there is a reference, it confirms %(right)d of %(n)d: PPV %(score)s.")
    elif accuracy.ties:
        said = _(
            "The consensus matches the reference on %(right)d of %(n)d images, and is tied on %(ties)d: "
            "accuracy %(score)s."
        )
    else:
        said = _("The consensus matches the reference on %(right)d of %(n)d images: accuracy %(score)s.")
    return said % {"right": right, "n": score.n, "ties": accuracy.ties, "score": numbers.estimate(score)}
