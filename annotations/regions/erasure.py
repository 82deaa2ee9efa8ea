from annotations.jobs.models import Job
from annotations.regions.models import ImageOverlap, RegionResult
from annotations.regions.selectors import IMPORT_JOB
from annotations.studies.erasure.registry import Erasure, discards, erases
from annotations.studies.models import Study


@discards(RegionResult)
def discard_result(study: Study) -> None:
    RegionResult.objects.filter(study=study).delete()


@erases(ImageOverlap)
def delete_overlaps(erasure: Erasure) -> None:
    ImageOverlap.objects.filter(image__in=erasure.image_ids).delete()
    for job in Job.objects.filter(kind=IMPORT_JOB, subject=erasure.study.subject):  # it may be named after the image
        job.params["file_name"] = erasure.mentions.blanked(job.params["file_name"])
        job.save(update_fields=["params"])
