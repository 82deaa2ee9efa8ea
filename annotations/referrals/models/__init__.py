from annotations.referrals.models.notifications import News, Notification
from annotations.referrals.models.opinions import (
    CLINIC_PROTOCOL,
    Addendum,
    Biopsy,
    Confidence,
    Consultation,
    Histology,
    Opinion,
    Outcome,
)
from annotations.referrals.models.referrals import (
    Event,
    Photo,
    PhotoKind,
    Priority,
    Referral,
    Sex,
    State,
    Step,
    Target,
)
from annotations.referrals.models.research import Sample, SampledPhoto

__all__ = [
    "CLINIC_PROTOCOL",
    "Addendum",
    "Biopsy",
    "Confidence",
    "Consultation",
    "Event",
    "Histology",
    "News",
    "Notification",
    "Opinion",
    "Outcome",
    "Photo",
    "PhotoKind",
    "Priority",
    "Referral",
    "Sample",
    "SampledPhoto",
    "Sex",
    "State",
    "Step",
    "Target",
]
