"""Withdrawing consent to research leaves the clinical record as it is."""

from annotations.referrals.models import Photo, Sample, SampledPhoto
from annotations.studies.erasure.registry import holds_nothing

holds_nothing(Photo)  # the clinical record's
holds_nothing(Sample, SampledPhoto)  # on the clinic's side, so that the releases to recall can be listed
