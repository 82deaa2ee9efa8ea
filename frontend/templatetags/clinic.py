"""Links, counts and wording for the clinic's pages."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django import template
from django.http import HttpRequest
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotations.accounts.models import User
from annotations.referrals import lesion_text, letter_text, selectors
from annotations.referrals.models import Referral, Sex, Step
from concordance.intervals import Estimate
from concordance.protocol.shipped.clinic import CLINIC_PROTOCOL
from concordance.report import numbers
from frontend.pages import user_of
from frontend.templatetags.navigation import Link, links_to

register = template.Library()
register.filter("diagnosis_note", letter_text.diagnosis_note)
register.filter("differential", letter_text.differential)
register.filter("plan", letter_text.plan)
register.filter("summary", letter_text.summary)
register.filter("facts_in_words", lesion_text.facts_in_words)


@register.simple_tag
def clinic_tabs(request: HttpRequest) -> list[Link]:
    user = user_of(request)
    oversees = selectors.oversees_clinic(user)
    offered = [
        (_("Worklist") if oversees else _("My referrals"), "clinic", True),
        (_("New referral"), "refer", user.clinic_role == "referrer"),
        (_("Safety net"), "safety-net", oversees),
        (_("Service"), "service", oversees),
        (_("Samples for studies"), "clinic-samples", oversees),
        (_("Diagnoses"), "diagnoses", oversees),
        (_("Due times"), "due-times", user.is_admin),
    ]
    return links_to(request, offered)


@register.simple_tag
def unread_notifications(user: User) -> int:
    return selectors.notifications_for(user).filter(read_at=None).count()


@register.filter
def moment(time: datetime) -> str:
    """With its time zone, since a referrer may be in another."""
    return date_format(timezone.localtime(time), _("j M Y, H:i T"))


@register.filter
def step_label(step: str) -> str:
    return str(Step(step).label)


@register.filter
def sex_label(sex: str) -> str:
    return str(Sex(sex).label) if sex else ""


@register.filter
def of_case(by_number: Mapping[int, Any], referral: Referral) -> Any:
    return by_number.get(referral.pk)


@register.filter
def answer_to(answer: int | None, key: str) -> str:
    kind = CLINIC_PROTOCOL.question(key).answers
    return kind.label(kind.parse(answer))


@register.filter
def duration(hours: float | None) -> str:
    if hours is None:
        return "–"
    if round(hours * 60) < 60:
        return _("%d min") % round(hours * 60)
    if round(hours) < 48:
        return ngettext("%d hour", "%d hours", round(hours)) % round(hours)
    return _("%s days") % numbers.briefly(round(hours / 24, 1))


@register.filter
def from_now(moment: datetime) -> str:
    """How far off, before or after, in whole days once it is two or more."""
    hours = abs((moment - timezone.now()).total_seconds()) / 3600
    return duration(hours if hours < 48 else 24 * round(hours / 24))


@register.filter
def share(estimate: Estimate) -> str:
    return "–" if estimate.value is None else numbers.percent(estimate.value)


@register.filter
def share_interval(estimate: Estimate) -> str:
    return "–" if estimate.ci is None else f"{numbers.percent_range(estimate.ci)}%"
