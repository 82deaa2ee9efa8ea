"""A study's copy stays in step with the clinic, as the study does."""

from collections.abc import Mapping

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.database import batches
from annotations.referrals.models import Sample, SampledPhoto
from annotations.studies.models import Study


def copy_samples(copy: Study, ids: Mapping[int, int], actor: User) -> None:
    drawn = [each for batch in batches(ids, 2000) for each in SampledPhoto.objects.filter(image__in=batch)]
    for sample in Sample.objects.filter(pk__in={each.sample_id for each in drawn}).order_by("pk"):
        own = [each for each in drawn if each.sample_id == sample.pk]
        sample.pk, sample.study = None, copy
        sample.save()
        SampledPhoto.objects.bulk_create(
            SampledPhoto(sample=sample, photo_id=each.photo_id, image_id=ids[each.image_id]) for each in own
        )
        images = len({each.image_id for each in own})
        audit(actor, "referrals.sampled", copy.subject, seed=sample.seed, cases=sample.cases, images=images)
