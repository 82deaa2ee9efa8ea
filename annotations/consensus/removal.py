from collections.abc import Collection

from django.utils.translation import gettext as _

from annotations.consensus import predictions
from annotations.consensus.final_consensus import standing_decisions
from annotations.consensus.models import Decision
from annotations.studies.models import Study
from annotations.studies.removal.registry import goes_with_images, goes_with_study, keeps_images, keeps_readings
from concordance.text import listed


@keeps_images(Decision)
def decided_images(study: Study, image_ids: Collection[int]) -> dict[int, str]:
    decided = standing_decisions(study).filter(image__in=image_ids).values_list("image", flat=True)
    return dict.fromkeys(decided, _("An adjudicator has decided an answer on it. Exclude it instead."))


@keeps_readings
def decisions_on_readings(study: Study, image_ids: Collection[int]) -> str | None:
    decided = standing_decisions(study).order_by("image__number").values_list("image", "image__number")
    if numbers := dict.fromkeys(str(number) for image, number in decided if image in image_ids):
        cause = _("An adjudicator has decided on images that would have no reading left: %s. Take that back first.")
        return cause % listed(numbers)
    return None


@goes_with_images(Decision)
def forget_images(study: Study, image_ids: Collection[int]) -> None:
    study.decisions.filter(image__in=image_ids).delete()
    predictions.forget_numbers(study, set(study.images.filter(pk__in=image_ids).values_list("number", flat=True)))


@goes_with_study(Decision)
def delete_decisions(study: Study) -> None:
    """The study has no readings, so any decision is about an import that was undone."""
    study.decisions.all().delete()
