from collections.abc import Collection

from django.utils.translation import gettext as _

from annotations.classifiers.models import Experiment, ExperimentImage
from annotations.jobs.models import OPEN_STATES
from annotations.studies.models import Study
from annotations.studies.removal.registry import goes_with_study, keeps_images, keeps_study


@keeps_images(ExperimentImage)
def learned_images(study: Study, image_ids: Collection[int]) -> dict[int, str]:
    """Without its row, a later withdrawal could not find the models that learned from it."""
    if study.experiments.filter(job__state__in=OPEN_STATES).exists():
        return dict.fromkeys(image_ids, _("A model is being trained, and may use it. Wait, or cancel the training."))
    used = ExperimentImage.objects.filter(image__in=image_ids).values_list("image", flat=True)
    return dict.fromkeys(used, _("A model was trained or tested on it. Exclude it instead."))


@keeps_study(Experiment)
def has_models(study: Study) -> str | None:
    if study.experiments.filter(results__isnull=False).exists():
        return _("Models were trained on this study, so its record must stay. Close it instead.")
    if study.experiments.filter(job__state__in=OPEN_STATES).exists():
        return _("A model is being trained. Cancel the training first.")
    return None


@goes_with_study(Experiment)
def delete_unfinished_experiments(study: Study) -> None:
    study.experiments.all().delete()
