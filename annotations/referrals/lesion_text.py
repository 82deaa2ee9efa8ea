"""A referral's site and quick facts, in words."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from annotations.referrals.models import Event, Referral, Step
from annotations.referrals.models.lesions import FACTS, Duration, SkinType
from annotations.referrals.statements import Message
from concordance.report import numbers
from concordance.report.stored_sentences import retold, stored_template

NEW_PHOTOS = stored_template("New photos: %(n)s")


def site_in_words(referral: Referral) -> str:
    """Such as “Cheek, left (below the eye)”."""
    site = "" if referral.body_site == "other" else referral.get_body_site_display()
    place = ", ".join(filter(None, [site or referral.site_words, referral.get_side_display().lower()]))
    return f"{place} ({referral.site_words})" if site and referral.site_words else place


def detail_in_words(event: Event | Message) -> str:
    """What changed, which is stored in English, or who was asked."""
    return event.detail if event.step == Step.CONSULTED else " → ".join(map(retold, event.detail.split(" → ")))


def facts_in_words(facts: Mapping[str, Any]) -> dict[str, str]:
    """By label, those that were stated."""
    return {_label(name): _fact(name, facts[name]) for name in FACTS if facts.get(name) not in ("", None)}


def details_in_words(referral: Referral) -> dict[str, str]:
    """By label, all that can be corrected."""
    words = {
        "patient": referral.patient,
        "age": "" if referral.age is None else str(referral.age),
        "sex": referral.get_sex_display(),
        "site": site_in_words(referral),
        **{name: _fact(name, getattr(referral, name)) for name in FACTS},
    }
    return {_label(name): text or _("not stated") for name, text in words.items()}


def _label(name: str) -> str:
    return next(str(field.verbose_name) for field in Referral._meta.concrete_fields if field.name == name)


def _fact(name: str, value: Any) -> str:
    if value in ("", None):
        return ""
    if name == "duration":
        return str(Duration(value).label).lower()
    if name == "skin_type":
        return str(SkinType(value).label)
    if name == "size_mm":
        return numbers.briefly(value)
    return _("yes") if value else _("no")
