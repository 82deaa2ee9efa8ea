import shutil
from collections.abc import Collection

from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from annotations.accounts.services import audit
from annotations.classifiers.models import SIDES, Experiment, ExperimentImage, Suggestion, TrainedModel
from annotations.classifiers.services import TRIAGE_SUBJECT
from annotations.jobs.models import OPEN_STATES
from annotations.studies import workspace
from annotations.studies.erasure.registry import Erasure, deletes_files, erases, holds_nothing
from concordance.learning.features import entry_folder

holds_nothing(Experiment)  # figures over all its test images
holds_nothing(Suggestion)  # part of the clinical record; it goes with the picture


@erases(ExperimentImage, TrainedModel)
def retire_models(erasure: Erasure) -> None:
    """A model that learned from the image keeps its card, and loses its file."""
    rows = ExperimentImage.objects.filter(image__in=erasure.image_ids)
    rows.update(scores={}, distance=0, criteria_distance=0, only="")
    tainted = TrainedModel.objects.filter(experiment__in=rows.filter(is_test=False).values("experiment"))
    if tainted.filter(is_enabled=True).update(is_enabled=False):
        audit(None, "triage.disabled", TRIAGE_SUBJECT, reason="consent withdrawn")
    tainted.filter(withdrawn_at=None).update(withdrawn_at=timezone.now())


@deletes_files
def delete_models(digests: Collection[str]) -> None:
    """A model's file names the images that it learned from. An experiment that never finished may have left one."""
    unfinished = Experiment.objects.filter(results__isnull=True).exclude(job__state__in=OPEN_STATES).only("pk")
    left = [TrainedModel(experiment=experiment, side=side) for experiment in unfinished for side in SIDES]
    for model in (*TrainedModel.objects.exclude(withdrawn_at=None).defer("card"), *left):
        default_storage.delete(model.path)


@deletes_files
def delete_features(digests: Collection[str]) -> None:
    """Cached features include a small copy of the picture. `train` and `predict` keep their own."""
    workspace.purge_unused_features(digests)
    for digest in digests:
        if (folder := settings.HOME / "cache" / entry_folder(digest)).exists():
            shutil.rmtree(folder)
        workspace.delete_workspaces_holding(digest)
