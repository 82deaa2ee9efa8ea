"""Start, run, store and erase fits of the ability models."""

import json
import tempfile
import uuid
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils.translation import gettext as _

from annotations.ability import isolated
from annotations.ability.models import Assessment, ModelFit, Truth
from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.consensus.computation import Inputs, read_inputs
from annotations.errors import Conflict
from annotations.jobs import services as jobs
from annotations.jobs.isolated import call_isolated
from annotations.jobs.models import OPEN_STATES
from annotations.jobs.run import Run
from annotations.studies.erasure.holds import withdrawn_or_held
from annotations.studies.models import Study
from annotations.studies.services.revisions import locked
from annotations.studies.size import is_large
from concordance import ability
from concordance.ability.conclusion import first_conclusion
from concordance.ability.extra import require_extra
from concordance.ability.models import DEFAULT_MODEL
from concordance.errors import InputError
from concordance.report.language import in_english
from concordance.to_json import to_json
from concordance.truth.inference import by_people_alone

FIT_JOB = "ability.fit"
ALL_MODELS = "all"
MAX_ASSESSMENTS = 100  # in a study
MAX_OPEN = 10


def start_assessment(
    *,
    study: Study,
    actor: User | None,
    question: str,
    truth: str,
    model: str = DEFAULT_MODEL.key,
    folds: int = 0,
    seed: int = 0,
    draws: int | None = None,
) -> Assessment:
    """Queue a fit of one `model`, or of "all"."""
    require_extra()
    title = _("Rater ability: %s") % study.protocol.question(question).title
    models = ability.MODELS if model == ALL_MODELS else (ability.Model.from_key(model),)
    ability.Settings(seed=seed, draws=draws, folds=folds)
    if truth not in Truth.values:
        raise InputError(_("The truth is one of: %s.") % ", ".join(Truth.values))
    if not is_large(study):  # unusable data is then refused at once, rather than by the job
        _responses(read_inputs(study.pk), question, truth)
    options = {"question": question, "truth": truth, "folds": folds, "seed": seed, "draws": draws}
    with locked(study.pk):
        if study.assessments.filter(job__state__in=OPEN_STATES).count() >= MAX_OPEN:
            raise Conflict(_("%d fits are already waiting. Let one finish, or cancel it.") % MAX_OPEN)
        if study.assessments.count() >= MAX_ASSESSMENTS:
            raise Conflict(_("A study keeps at most %d fits. Delete one that you no longer need.") % MAX_ASSESSMENTS)
        audit(actor, "ability.started", study.subject, model=model, **options)
        job = jobs.start(FIT_JOB, title=title, subject=study.subject, user=actor)
        return Assessment.objects.create(study=study, job=job, model_keys=[each.key for each in models], **options)


def _responses(inputs: Inputs, question: str, truth: str) -> ability.Responses:
    snapshot = inputs.snapshot
    study, labels = snapshot.study, snapshot.labels
    if truth == Truth.REFERENCE:
        if snapshot.reference is None:
            raise InputError(_("This study has no reference results. Import some, or score against the consensus."))
        return ability.against_reference(labels, question, snapshot.reference)
    names = dict(zip(snapshot.image_ids.tolist(), labels.images, strict=True))
    decided = {names[image]: level for image, key, level in inputs.decisions if key == question and image in names}
    return ability.against_consensus(
        labels,
        question,
        by_people_alone(study.method),
        leave_out=truth == Truth.LEAVE_ONE_OUT,
        seniority=snapshot.seniority,
        anchor=snapshot.reference if study.anchor else None,
        # An adjudicator saw every rater's answer, so a decision leaves nobody out.
        decided=decided if truth == Truth.CONSENSUS else None,
    )


def run_assessment(run: Run, assessment: Assessment) -> None:
    """Fit the models one by one. A second attempt keeps those that finished, unless the study has changed since."""
    require_extra()
    inputs = read_inputs(assessment.study_id)
    snapshot, responses = inputs.snapshot, _responses(inputs, assessment.question, assessment.truth)
    id_of = dict(zip(snapshot.labels.images, snapshot.image_ids.tolist(), strict=True))
    with locked(assessment.study_id) as study:
        if assessment.revision != snapshot.study.revision:
            delete_fits(assessment)
        assessment.revision, assessment.erased = snapshot.study.revision, False
        assessment.method = "" if assessment.truth == Truth.REFERENCE else by_people_alone(snapshot.study.method)
        assessment.image_ids = [id_of[name] for name in responses.cases]
        # From here on a withdrawal finds this row, and cancels the job.
        if not set(assessment.image_ids).isdisjoint(withdrawn_or_held(study)):
            raise Conflict(_("An image was withdrawn just now. Try again."))
        assessment.save()
        run.confirm()

    settings = ability.Settings(seed=assessment.seed, draws=assessment.draws, folds=assessment.folds)
    for before, key in enumerate(assessment.model_keys):
        if not assessment.fits.filter(model=key).exists():
            with tempfile.TemporaryDirectory(prefix="ability-") as folder:
                isolated.write_request(Path(folder), responses, ability.Model.from_key(key), settings)
                function = f"{isolated.__name__}.{isolated.fit_one.__name__}"
                call_isolated(run, function, folder=folder, before=before, models=len(assessment.model_keys))
                _store(run, assessment, Path(folder))


def _store(run: Run, assessment: Assessment, folder: Path) -> None:
    result = json.loads((folder / isolated.RESULT).read_bytes())
    fitted = ability.Ability.from_dict(result)
    with (folder / isolated.POSTERIOR).open("rb") as file:
        name = default_storage.save(f"ability/{uuid.uuid4().hex}.nc", File(file))
    with in_english():
        conclusion = to_json(first_conclusion(fitted))
    summary = {"model": fitted.score.model, "score": fitted.score.to_dict(), "conclusion": conclusion}
    try:
        with locked(assessment.study_id):
            ModelFit.objects.create(assessment=assessment, result=result, posterior=name, **summary)
            run.confirm()
    except BaseException:
        default_storage.delete(name)
        raise


def delete_fits(assessment: Assessment) -> None:
    for name in assessment.fits.values_list("posterior", flat=True):
        transaction.on_commit(lambda name=name: default_storage.delete(name), robust=True)  # type: ignore[misc]
    assessment.fits.all().delete()


def delete_assessment(*, assessment: Assessment, actor: User | None) -> None:
    with locked(assessment.study_id) as study:
        audit(actor, "ability.deleted", study.subject, question=assessment.question)
        jobs.cancel(assessment.job)
        delete_fits(assessment)
        assessment.delete()
