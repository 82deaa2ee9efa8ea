"""A referral's site and quick facts, in words."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from annotations.referrals.models import Referral
from annotations.referrals.models.lesions import FACTS, Duration, SkinType


def site_in_words(referral: Referral) -> str:
    """Such as “Cheek, left (below the eye)”."""
    site = "" if referral.body_site == "other" else referral.get_body_site_display()
    place = ", ".join(filter(None, [site or referral.site_words, referral.get_side_display().lower()]))
    return f"{place} ({referral.site_words})" if site and referral.site_words else place


def facts_in_words(facts: Mapping[str, Any]) -> dict[str, str]:
    """By label, those that were stated."""
    return {_label(name): _fact(name, facts[name]) for name in FACTS if facts.get(name) not in ("", None)}


def details_in_words(referral: Referral) -> dict[str, str]:
    """By label, all that can be corrected."""
    words = {
        "patient": referral.patient,
        "age": "" if referral.age is None else str(referral.age),
        "sex": referral.get_sex_display(),
        "site": referral.site,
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
        return f"{value:g}"
    return _("yes") if value else _("no")
