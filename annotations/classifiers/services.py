"""Start experiments, and choose the clinic's model."""

from collections.abc import Callable
from dataclasses import asdict

from django.db import IntegrityError, transaction
from django.db.models import Max
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.classifiers.models import Experiment, TrainedModel
from annotations.classifiers.plans import Plan, comparison_title
from annotations.errors import Conflict
from annotations.jobs import services as jobs
from annotations.jobs.models import OPEN_STATES
from annotations.studies.models import Study
from annotations.studies.services.revisions import locked
from concordance.errors import InputError
from concordance.learning.backbone import MISSING_EXTRA, extra_is_installed

EXPERIMENT_JOB = "classifiers.experiment"
PURGE_JOB = "classifiers.purge"
MAX_OPEN_EXPERIMENTS = 20
TRIAGE_SUBJECT = "triage"

Check = Callable[[TrainedModel | None], None]  # given the model that is on, under its lock; raises to refuse


def start_experiment(*, study: Study, plan: Plan, actor: User | None) -> Experiment:
    if not extra_is_installed():
        raise Conflict(_(MISSING_EXTRA))
    plan.check(study)
    with locked(study.pk):
        if study.experiments.filter(job__state__in=OPEN_STATES).count() >= MAX_OPEN_EXPERIMENTS:
            raise Conflict(_("%d experiments are already waiting. Let one finish first.") % MAX_OPEN_EXPERIMENTS)
        number = (study.experiments.aggregate(last=Max("number"))["last"] or 0) + 1
        job = jobs.start(
            EXPERIMENT_JOB,
            params={"study_id": study.pk, "number": number},
            title=comparison_title(plan.a, plan.b),
            subject=study.subject,
            user=actor,
        )
        audit(actor, "experiment.started", study.subject, number=number)
        return Experiment.objects.create(study=study, number=number, plan=asdict(plan), job=job)


def enable_model(*, model: TrainedModel, actor: User, check: Check = lambda enabled: None) -> None:
    """Make this the one model that scores new referrals."""
    if not extra_is_installed():
        raise Conflict(_(MISSING_EXTRA))
    if model.bcc_key is None:
        raise InputError(_("This model gives no probability of BCC, so it cannot sort referrals."))
    try:
        with locked(model.experiment.study_id):
            _switch_off(check)
            if not TrainedModel.objects.filter(pk=model.pk, withdrawn_at=None).update(is_enabled=True):
                raise Conflict(_("This model learned from an image that was withdrawn. Train it again."))
            audit(actor, "triage.enabled", TRIAGE_SUBJECT, model=str(model))
    except IntegrityError as error:
        raise Conflict(_("Another admin has just enabled a model. Look again before you replace it.")) from error


@transaction.atomic
def disable_model(*, actor: User | None, check: Check = lambda enabled: None) -> None:
    if _switch_off(check):
        audit(actor, "triage.disabled", TRIAGE_SUBJECT)


def _switch_off(check: Check) -> bool:
    """Only the model that `check` was shown. If another came on meanwhile, it stays on."""
    enabled = TrainedModel.objects.select_for_update().filter(is_enabled=True).first()
    check(enabled)
    return bool(enabled and TrainedModel.objects.filter(pk=enabled.pk).update(is_enabled=False))
