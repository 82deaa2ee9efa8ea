from django.utils.translation import gettext as _

from annotations.ability import services
from annotations.ability.models import Assessment
from annotations.jobs.registry import LONGEST_JOB_SECONDS, job_kind
from annotations.jobs.run import Run
from concordance.errors import InputError


@job_kind(services.FIT_JOB, seconds=LONGEST_JOB_SECONDS)
def fit(run: Run) -> dict[str, int]:
    assessment = Assessment.objects.filter(job=run.job).first()
    if assessment is None:
        raise InputError(_("This fit was deleted."))
    services.run_assessment(run, assessment)
    return {"assessment": assessment.pk}
