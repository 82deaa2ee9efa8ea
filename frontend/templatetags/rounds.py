"""What pages say of a study's rounds and reminders. A simple study shows no trace of either."""

from dataclasses import dataclass

from django import template
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from annotations.studies import fields
from annotations.studies.models import AdviceKind
from annotations.studies.rounds import has_rounds, is_counterbalanced, truth_round
from annotations.studies.selectors import Access, has_references
from annotations.studies.services.reminders import is_reminded
from concordance.protocol import Protocol
from concordance.protocol.placing import Condition

register = template.Library()
register.filter("at", lambda items, place: items[place])
register.filter("has_rounds", has_rounds)
register.filter("has_fields", fields.has_fields)
register.filter("has_references", has_references)

OF_THE_TRUTH = ("results", "gallery", "adjudicate", "differences", "ability", "ai", "publish")


@dataclass(frozen=True)
class RoundNotice:
    text: str
    is_informed: bool


@register.simple_tag
def round_notice(request: HttpRequest, access: Access) -> RoundNotice | None:
    """On every page that rests on the ground truth."""
    study = access.study
    if not has_rounds(study) or not request.path.startswith(
        tuple(reverse(name, args=[study.slug]) for name in OF_THE_TRUTH)
    ):
        return None
    chosen = truth_round(study)
    if chosen.advice == AdviceKind.VOTES:
        text = _("These results are of “%s”, which was not blind: raters saw each other's votes on disputed cases.")
    elif chosen.advice:
        text = _("These results are of “%s”, which was not blind: raters saw a model's predictions.")
    elif chosen.number > 1:
        text = _("These results are of “%s”, which was not blind: raters read the cases in another round too.")
    elif is_counterbalanced(study):
        text = _("These results are of “%s”. It was not blind for the raters who read the other round first.")
    else:
        return RoundNotice(_("These results are of “%s”, the first round.") % chosen, is_informed=False)
    return RoundNotice(text % chosen, is_informed=True)


@register.simple_tag
def condition_in_words(protocol: Protocol, condition: Condition) -> str:
    parent = protocol.question(condition.question)
    answers = ", ".join(parent.answers.label(parent.answers.stored_code(answer)) for answer in condition.answers)
    return _("Asked only if the answer to “%(question)s” is: %(answers)s.") % {
        "question": parent.title,
        "answers": answers,
    }


@register.filter
def reminded(access: Access) -> bool:
    return is_reminded(access.study, access.member)
