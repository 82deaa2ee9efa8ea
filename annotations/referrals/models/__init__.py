from annotations.referrals.models.biopsies import Biopsy, Histology
from annotations.referrals.models.follow_ups import Concern, FollowUp
from annotations.referrals.models.letters import Letter
from annotations.referrals.models.notifications import News, Notification
from annotations.referrals.models.opinions import Addendum, Confidence, Consultation, Opinion, Outcome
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
    "Addendum",
    "Biopsy",
    "Concern",
    "Confidence",
    "Consultation",
    "Event",
    "FollowUp",
    "Histology",
    "Letter",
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
