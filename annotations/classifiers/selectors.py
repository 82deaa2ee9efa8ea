"""Who sees which experiment and model."""

from django.core.files.storage import default_storage
from django.db.models import Q, QuerySet
from django.http import FileResponse
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.classifiers.models import SIDES, Experiment, ExperimentImage, TrainedModel
from annotations.errors import Conflict
from annotations.studies.models import Study
from annotations.studies.selectors import Access


def experiments_for(access: Access) -> QuerySet[Experiment]:
    """Only managers: a model's output is never shown to a rater, even after unblinding."""
    experiments = Experiment.objects.filter(study=access.study).select_related("job", "study").order_by("-number")
    return experiments if access.manages else experiments.none()


def models_for(access: Access) -> QuerySet[TrainedModel]:
    return _models().filter(experiment__in=experiments_for(access))


def newest_finished(study: Study) -> Experiment | None:
    """For the report, which only managers see."""
    return study.experiments.filter(results__isnull=False).order_by("-number").first()


def models_of(experiment: Experiment) -> list[TrainedModel]:
    """A, then B."""
    return list(_models().filter(experiment=experiment))


def tested_images(experiment: Experiment) -> QuerySet[ExperimentImage]:
    return experiment.images.filter(is_test=True, image__withdrawn_at=None, image__hold=None).select_related("image")


def disagreements(
    experiment: Experiment, *, question: str = "", only: str = "", distance: int | None = None
) -> QuerySet[ExperimentImage]:
    """The widest first. `only` is the model that alone says yes. `distance` is Hamming's, without the diagnosis."""
    rows = experiment.images.filter(distance__gt=0, image__hold=None)  # withdrawal sets the distance to 0
    if distance is not None:
        rows = rows.filter(criteria_distance=distance)
    if question and experiment.results:
        place = experiment.results["order"].index(question)
        rows = rows.filter(Q(*(("only__contains", f" {place}{side} ") for side in only or SIDES), _connector=Q.OR))
    elif only:
        rows = rows.filter(only__contains=only)
    return rows.prefetch_related("image").order_by("-distance", "image_id")


def enabled_model() -> TrainedModel | None:
    return _models().filter(is_enabled=True).first()


def triage_candidates(user: User) -> list[TrainedModel]:
    usable = _models().filter(withdrawn_at=None).order_by("-experiment", "side")
    return [model for model in usable if model.bcc_key] if user.is_admin else []


def model_download(model: TrainedModel) -> FileResponse:
    if model.withdrawn_at:
        raise Conflict(_("This model learned from an image that was withdrawn. Train it again."))
    return FileResponse(default_storage.open(model.path), as_attachment=True, filename=f"{model}.zip")


def _models() -> QuerySet[TrainedModel]:
    return TrainedModel.objects.select_related("experiment__study").defer("experiment__results").order_by("side")
