"""All that a study learns of a referral, besides its dermoscopic pictures."""

import hmac
from typing import Any

from annotations.referrals.models import Photo, Referral
from annotations.referrals.models.lesions import REGION_OF
from concordance.body_regions import coarse_site

AGE_BAND = 5
OLDEST_BAND = 85


def age_band(age: int | None) -> int | None:
    """The first year of the band."""
    return None if age is None else min(age - age % AGE_BAND, OLDEST_BAND)


def _pseudonym(key: str, prefix: str, value: object) -> str:
    return f"{prefix}-{hmac.new(key.encode(), f'{prefix}:{value}'.encode(), 'sha256').hexdigest()[:12]}"


def image_name(key: str, photo: Photo) -> str:
    return _pseudonym(key, "clinic", photo.pk)


def metadata(key: str, referral: Referral) -> dict[str, Any]:
    """Each study has its own key, so its pseudonyms keep a patient within one split and match no other study's."""
    return {
        "lesion": _pseudonym(key, "lesion", referral.pk),
        "patient": _pseudonym(key, "patient", f"{referral.referrer_id}:{referral.patient_key}"),
        "age": age_band(referral.age),
        "sex": referral.sex,
        "site": REGION_OF.get(referral.body_site)
        or ("" if referral.body_site == "widespread" else coarse_site(referral.site)),
    }
