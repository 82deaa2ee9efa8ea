"""The one rule for how much work on a whole study a request may do."""

from dataclasses import dataclass

from django.db.models import Count, F, Sum

from annotations.studies.models import Study
from annotations.studies.selectors import raters_of

MOST_IMAGES = 2000
MOST_WORK = 200_000  # readings × raters


@dataclass(frozen=True)
class Size:
    """Of a study, or of a release."""

    images: int
    readings: int
    raters: int

    @property
    def is_large(self) -> bool:
        """Too large to be read and analysed while someone waits."""
        return self.images > MOST_IMAGES or self.readings * self.raters > MOST_WORK


def is_large(study: Study) -> bool:
    """From counters, so it does not slow as the study grows."""
    counts = raters_of(study).aggregate(readings=Sum(F("first_count") + F("other_count"), default=0), raters=Count("*"))
    return Size(images=study.last_number, **counts).is_large
