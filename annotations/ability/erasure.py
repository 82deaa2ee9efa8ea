from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from annotations.ability import services
from annotations.ability.models import Assessment, ModelFit
from annotations.jobs import services as jobs
from annotations.studies.erasure.registry import Erasure, deletes_files, erases

TIME_TO_STORE = timedelta(minutes=10)  # a posterior is saved before its row


@erases(Assessment, ModelFit)
def erase_fits(erasure: Erasure) -> None:
    """A posterior holds every answer that it was fitted to."""
    for assessment in erasure.study.assessments.select_related("job"):
        if not set(erasure.image_ids).isdisjoint(assessment.image_ids):
            jobs.cancel(assessment.job)
            services.delete_fits(assessment)
            assessment.erased, assessment.image_ids = True, []
            assessment.save()


@deletes_files
def delete_orphaned_posteriors(digests: Collection[str]) -> None:
    """Left by a worker that was killed, or by a store that was down when their rows went."""
    with suppress(FileNotFoundError):
        stored = {f"ability/{name}" for name in default_storage.listdir("ability")[1]}
        for path in stored.difference(ModelFit.objects.values_list("posterior", flat=True)):
            if default_storage.get_modified_time(path) < timezone.now() - TIME_TO_STORE:
                default_storage.delete(path)
