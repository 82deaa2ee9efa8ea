"""What an experiment's test images show, in sentences. `questions` are those of `summaries.summarise`."""

from typing import Any

from django.utils.translation import gettext as _
from scipy.special import stdtr

from concordance.agreement.comparison import holm, is_significant

FEW_CASES = 10  # positives, and negatives, from different lesions or patients
LEVEL = 0.05

Question = dict[str, Any]


def has_few_cases(question: Question) -> bool:
    return question["rarer_cases"] < FEW_CASES


def accuracy_sentences(questions: list[Question]) -> list[str]:
    judged = {question["key"]: question for question in questions if not question["few"]}
    corrected = holm({key: _p_of_gain(question) for key, question in judged.items()})
    apart = [question for key, question in judged.items() if corrected[key] < LEVEL]
    sentences = []
    for name in "BA":
        won = [question for question in apart if _winner(question) == name]
        for by_reference, sentence in (
            (True, _("Model %(name)s is more accurate (higher AUC) on: %(questions)s.")),
            (False, _("Model %(name)s agrees better with the test truth (higher AUC) on: %(questions)s.")),
        ):
            if labels := [question["label"] for question in won if _by_reference(question) == by_reference]:
                sentences.append(sentence % {"name": name, "questions": ", ".join(labels)})
    if judged and not sentences:
        sentences.append(_("These test images do not show that either model is more accurate."))
    if few := [question["label"] for question in questions if question["few"]]:
        sentence = _(
            "There are too few test cases to compare accuracy on: %(questions)s. That needs %(fewest)d positives and "
            "%(fewest)d negatives, from different lesions or patients."
        )
        sentences.append(sentence % {"questions": ", ".join(few), "fewest": FEW_CASES})
    return sentences


def _p_of_gain(question: Question) -> float:
    """Student's t on the cases of the rarer class. Where all of them show the same gain, a sign test."""
    gain, cases = question["auc_gain"], question["rarer_cases"]
    if not gain["value"]:
        return 1.0
    return 2 * float(stdtr(cases - 1, -abs(gain["value"]) / gain["se"])) if gain["se"] else 2.0 ** (1 - cases)


def _winner(question: Question) -> str | None:
    """A model that merely guesses is not accurate, even beside one that is worse."""
    model = question["models"][question["auc_gain"]["value"] > 0]
    return model["side"].upper() if model["auc"]["ci"][0] > 0.5 else None


def _by_reference(question: Question) -> bool:
    return question["from_reference"] == question["n"]


def keenness_sentences(questions: list[Question]) -> list[str]:
    tests = [(question["label"], question["mcnemar"]) for question in questions]
    apart = [(label, test) for label, test in tests if is_significant(test["p_holm"], test["disagreements"])]
    sentences = []
    for name, own, other in (("A", "only_a", "only_b"), ("B", "only_b", "only_a")):
        if keener := [label for label, test in apart if test[own] > test[other]]:
            sentence = _("Model %(name)s says “yes” significantly more often to: %(questions)s.")
            sentences.append(sentence % {"name": name, "questions": ", ".join(keener)})
    return sentences


def partial_truth(questions: list[Question]) -> str:
    """Labels made by raters are no independent judge of a model that learned from those raters."""
    if all(map(_by_reference, questions)):
        return ""
    return _(
        "Where the test truth is not a reference result, it is itself made from readings, and favours the model whose "
        "ground truth resembles it."
    )
