"""Have a job work out what a page shows, and keep it for the next visit."""

import json
from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet

from annotations.jobs import services as jobs
from annotations.jobs.run import Run
from annotations.releases.models import Prepared
from annotations.studies.models import Study
from annotations.studies.services.revisions import locked


def prepared_for(study: Study, name: str) -> QuerySet[Prepared]:
    """Newest first."""
    return Prepared.objects.filter(study=study, name=name).select_related("job").order_by("-pk")


def prepare(
    study: Study, name: str, kind: str, *, is_current: Callable[[Prepared], bool] = lambda found: True, **job: Any
) -> Prepared:
    """The one that is under way or still current, or else a new one. `kind` and `job` are for `jobs.start`."""

    def standing() -> Prepared | None:
        found = prepared_for(study, name).first()
        return found if found and (found.job.is_open or is_current(found)) else None

    if found := standing():
        return found
    with locked(study.pk) as fresh:
        return standing() or Prepared.objects.create(
            study=study, name=name, revision=fresh.revision, job=jobs.start(kind, subject=study.subject, **job)
        )


def fill(run: Run, work_out: Callable[[Study], object]) -> None:
    """For the job's handler."""
    own = Prepared.objects.filter(job=run.job)
    if found := own.select_related("study").first():
        content = json.dumps(work_out(found.study))
        with locked(found.study_id):
            own.update(content=content)
            prepared_for(found.study, found.name).filter(pk__lt=found.pk).delete()
            run.confirm()


def forget_prepared(study: Study) -> None:
    """Under the study's lock, when consent is withdrawn: any of it may name or show the picture."""
    everything = Prepared.objects.filter(study=study)
    for found in everything.select_related("job").defer("content"):
        jobs.cancel(found.job)
    everything.delete()
