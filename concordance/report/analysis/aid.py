"""Sentences on what pictures and checked cases did to the ground truth."""

from collections import defaultdict

from concordance.report import numbers
from concordance.report.language import gettext as _
from concordance.report.language import ngettext
from concordance.report.names import method_name
from concordance.report.stored_sentences import retold
from concordance.results import QuestionAnalysis, Statistics
from concordance.text import listed, uncapitalised
from concordance.truth.inference import IMAGE_AIDED, Method

MOST_NAMED = 4  # questions


def pictures(statistics: Statistics) -> list[str]:
    """Returns how many answers the pictures changed, and where they were not used."""
    aided = [(each.title, each.picture) for each in statistics.categorical.values() if each.picture and each.answers]
    used, said = [aid for _label, aid in aided if not aid.reason], []
    if used:
        answers = sum(aid.images for aid in used)
        sentence = ngettext(
            "The pictures changed %(changed)s of the %(n)s answer on which they had a say.",
            "The pictures changed %(changed)s of the %(n)s answers on which they had a say.",
            answers,
        )
        said.append(
            sentence % {"changed": numbers.count(sum(aid.changed for aid in used)), "n": numbers.count(answers)}
        )
    unused = defaultdict(list)
    for label, aid in aided:
        if aid.reason:
            unused[aid.reason].append(label)
    for reason, labels in unused.items():
        where = _("every question") if len(labels) == len(aided) else listed(labels)
        why = retold(reason)
        said.append(_("On %(where)s, Auto stands in: %(why)s") % {"where": where, "why": uncapitalised(why)})
    return said


def worth(question: QuestionAnalysis) -> list[str]:
    """Returns how far a picture is trusted on this `question`."""
    if not (aid := question.picture):
        return []
    if aid.reason:
        return [_("Auto stands in for Image-aided."), retold(aid.reason)]
    figures = {"worth": numbers.decimal(aid.worth, 1), "changed": numbers.count(aid.changed)}
    return [_("A picture counts as %(worth)s votes. Answers that it changed from Auto's: %(changed)s.") % figures]


def calibration(question: QuestionAnalysis) -> list[str]:
    """Returns what reference results and decisions did to this `question`'s probabilities."""
    method: Method = IMAGE_AIDED if question.picture and not question.picture.reason else "auto"
    if not (found := question.calibration.get(method)):
        return []
    figures = {
        "method": method_name(method),
        "label": question.title,
        "n": numbers.count(found.references + found.decisions),
        "before": numbers.decimal(100 * found.error_before, 0),
        "after": numbers.decimal(100 * found.error_after, 0),
    }
    if not found.softens:
        kept = _("On %(label)s, %(n)s checked cases gave no reason to lower %(method)s's probabilities.")
        return [kept % figures]
    lowered = _(
        "On %(label)s, %(method)s's probabilities were lowered to fit %(n)s checked cases. With each case held out, "
        "the mean gap between probability and accuracy went from %(before)s to %(after)s points."
    )
    return [lowered % figures]


def calibrations(statistics: Statistics) -> list[str]:
    """Returns `calibration` for the first few questions whose probabilities were lowered."""
    lowered = [each for each in statistics.categorical.values() if any(c.softens for c in each.calibration.values())]
    return [sentence for question in lowered[:MOST_NAMED] for sentence in calibration(question)]
