"""What a model says of stored pictures. The caller decides who may see it."""

import numpy as np
from django.core.files.storage import default_storage
from django.db import transaction

from annotations.classifiers.models import Suggestion, TrainedModel
from annotations.images.decoding import decode
from annotations.images.models import ImageFile
from annotations.images.selectors import image_bytes
from annotations.jobs.isolated import call_isolated
from annotations.jobs.run import Run
from annotations.studies.workspace import ISOLATED, fetch_pictures, workspace


def score_images(run: Run, model: TrainedModel, files: list[ImageFile]) -> list[Suggestion]:
    """Call from a job, outside any transaction. A picture is scored once per model."""
    known = Suggestion.objects.filter(model=model, file__in=files).select_related("model")
    scored = set(known.values_list("file", flat=True))
    if fresh := list({file.pk: file for file in files if file.pk not in scored}.values()):
        with workspace() as folder, default_storage.open(model.path) as stored:
            (folder / "model.zip").write_bytes(stored.read())
            found = call_isolated(
                run,
                f"{ISOLATED}.score",
                folder=str(folder),
                model=str(folder / "model.zip"),
                digests=fetch_pictures(fresh, folder),
            )
        with transaction.atomic():
            for file, findings in zip(fresh, found, strict=True):
                if ImageFile.objects.filter(pk=file.pk).exists():
                    Suggestion.objects.get_or_create(model=model, file=file, defaults={"findings": findings})
            run.confirm()
    return list(known)


def heat_map_jpeg(suggestion: Suggestion, key: str) -> bytes:
    """Drawn when asked for, so that no copy of the picture is kept."""
    heat = np.array(suggestion.findings[key]["heat"]) / 100
    return decode("concordance.learning.heat_overlay:overlay_on_file", image_bytes(suggestion.file), heat)
