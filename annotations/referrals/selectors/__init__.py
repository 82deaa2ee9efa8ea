"""Who sees which referrals, and how much of each."""

from annotations.referrals.selectors.cases import VIEWED, ReferralCase, case_for, has_seen_findings
from annotations.referrals.selectors.lists import (
    Show,
    ids_of,
    notifications_for,
    page_of,
    patient_key,
    referrals_for,
    referred_between,
    target_hours,
    with_people,
    worklist,
)
from annotations.referrals.selectors.people import (
    colleagues_to_ask,
    is_reviewer,
    oversees_clinic,
    require_clinic,
    require_oversight,
    require_referrer,
    require_reviewer,
    reviewers,
)
from annotations.referrals.selectors.research import (
    eligible_for,
    photos_for,
    samples_drawn_for,
    study_images_of,
    study_images_showing,
)

__all__ = [
    "VIEWED",
    "ReferralCase",
    "Show",
    "case_for",
    "colleagues_to_ask",
    "eligible_for",
    "has_seen_findings",
    "ids_of",
    "is_reviewer",
    "notifications_for",
    "oversees_clinic",
    "page_of",
    "patient_key",
    "photos_for",
    "referrals_for",
    "referred_between",
    "require_clinic",
    "require_oversight",
    "require_referrer",
    "require_reviewer",
    "reviewers",
    "samples_drawn_for",
    "study_images_of",
    "study_images_showing",
    "target_hours",
    "with_people",
    "worklist",
]
