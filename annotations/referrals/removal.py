from collections.abc import Collection

from django.utils.translation import gettext as _

from annotations.referrals.models import Sample, SampledPhoto
from annotations.studies.models import Study
from annotations.studies.removal.registry import goes_with_study, keeps_images


@keeps_images(SampledPhoto)
def sampled_images(study: Study, image_ids: Collection[int]) -> dict[int, str]:
    """A sample that silently lost a case would no longer be the random one that the report describes."""
    drawn = SampledPhoto.objects.filter(image__in=image_ids).values_list("image", flat=True)
    return dict.fromkeys(
        drawn, _("It was drawn at random from the clinic. Exclude it instead, so the report says why.")
    )


@goes_with_study(Sample, SampledPhoto)
def delete_samples(study: Study) -> None:
    """The cases and their photos stay in the clinic, and can be drawn again."""
    SampledPhoto.objects.filter(sample__study=study).delete()
    Sample.objects.filter(study=study).delete()
