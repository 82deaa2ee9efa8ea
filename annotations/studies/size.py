"""How much work on a whole study a request may do."""

from annotations.studies.models import Study
from annotations.studies.selectors import raters_of

MOST_IMAGES = 2000
MOST_WORK = 200_000  # readings × raters


def is_small(study: Study) -> bool:
    """Whether it can be read and analysed while someone waits. Anything larger is for a job."""
    readings = [member.done for member in raters_of(study)]
    return study.last_number <= MOST_IMAGES and sum(readings) * len(readings) <= MOST_WORK
