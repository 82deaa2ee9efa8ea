"""The one rule for how much work on a whole study a request may do."""

from dataclasses import dataclass

from django.db.models import Count, F, Sum

from annotations.studies.models import Study
from annotations.studies.selectors import raters_of

MOST_IMAGES = 2000
MOST_WORK = 200_000  # readings × raters
MOST_ANSWERS = 500_000  # readings × possible answers, over all questions
MOST_CONFUSIONS = 100_000  # raters × the square of a question's possible answers, likewise


@dataclass(frozen=True)
class Size:
    """Of a study, or of a release. `levels` has each question's number of possible answers."""

    images: int
    readings: int
    raters: int
    levels: tuple[int, ...] = ()

    @property
    def weight(self) -> float:
        """1 at the limit. Its analysis takes longer roughly in proportion."""
        return max(
            self.images / MOST_IMAGES,
            self.readings * self.raters / MOST_WORK,
            self.readings * sum(self.levels) / MOST_ANSWERS,
            min(self.raters, self.readings) * sum(each**2 for each in self.levels) / MOST_CONFUSIONS,
        )

    @property
    def is_large(self) -> bool:
        """Too large to be read and analysed while someone waits."""
        return self.weight > 1


def size_of(study: Study) -> Size:
    """From counters, so it does not slow as the study grows."""
    counts = raters_of(study).aggregate(readings=Sum(F("first_count") + F("other_count"), default=0), raters=Count("*"))
    return Size(study.last_number, levels=tuple(len(each.levels) for each in study.protocol.categorical), **counts)


def is_large(study: Study) -> bool:
    return size_of(study).is_large
