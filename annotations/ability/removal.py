from collections.abc import Collection

from django.utils.translation import gettext as _

from annotations.ability import services
from annotations.ability.models import Assessment
from annotations.studies.models import Study
from annotations.studies.removal.registry import goes_with_study, keeps_images


@keeps_images(Assessment)
def fitted_images(study: Study, image_ids: Collection[int]) -> dict[int, str]:
    """A fit outlasts an undo of its readings. Without the image's row, a withdrawal could not find it."""
    fitted = {pk for ids in study.assessments.values_list("image_ids", flat=True) for pk in ids}
    return dict.fromkeys(fitted.intersection(image_ids), _("A fit of rater ability holds it. Delete that fit first."))


@goes_with_study(Assessment)
def delete_assessments(study: Study) -> None:
    """The study has no readings, so any fit is to an import that was undone."""
    for assessment in study.assessments.all():
        services.delete_fits(assessment)
        assessment.delete()
