"""All that a study learns of a referral, besides its dermoscopic pictures."""

import hmac
import re
from typing import Any

from annotations.referrals.models import Histology, Photo, Referral
from concordance.body_regions import coarse_site
from concordance.protocol import Protocol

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
        "site": coarse_site(referral.site),
    }


def _code(name: str) -> str | None:
    """The histology that a question or level names, by its code or its English name."""
    spelling = re.sub(r"[\s_-]+", "_", name.strip().casefold())
    spelling = {"basal_cell_carcinoma": Histology.BCC, "squamous_cell_carcinoma": Histology.SCC}.get(spelling, spelling)
    return spelling if spelling in Histology.values else None


def reference(protocol: Protocol, result: str) -> dict[str, str | None]:
    """A biopsy as the answer to the study's diagnosis. None, where it settles nothing, takes an earlier one back."""
    if protocol.diagnosis is None:
        return {}
    question = protocol.question(protocol.diagnosis)
    if result == Histology.INCONCLUSIVE:
        return {question.key: None}
    if question.answers.are_yes_or_no:
        asked = _code(question.key) or _code(question.label)
        return {question.key: str(int(asked == result))} if asked else {}
    return {question.key: next((level for level in question.levels if _code(level) == result), None)}
