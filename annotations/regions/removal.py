from collections.abc import Collection

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotations.studies.marks import standing_regions
from annotations.studies.models import RegionDecision, Study
from annotations.studies.removal.registry import keeps_images, keeps_readings
from concordance.text import listed


def _adjudicated(study: Study) -> QuerySet[RegionDecision]:
    return standing_regions(study).filter(image__is_training=False)


@keeps_images()
def decided_images(study: Study, image_ids: Collection[int]) -> dict[int, str]:
    decided = _adjudicated(study).filter(image__in=image_ids).values_list("image", flat=True)
    return dict.fromkeys(decided, _("An adjudicator has decided a mask on it. Exclude it instead."))


@keeps_readings
def masks_on_readings(study: Study, image_ids: Collection[int]) -> str | None:
    decided = _adjudicated(study).order_by("image__number").values_list("image", "image__number")
    if numbers := dict.fromkeys(str(number) for image, number in decided if image in image_ids):
        cause = _(
            "An adjudicator has decided masks on images that would have no reading left: %s. Take that back first."
        )
        return cause % listed(numbers)
    return None
