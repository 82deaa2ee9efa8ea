"""Work on a whole study that a request asks for: done at once if it is small, else by a job whose outcome is kept."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from django.db.models import QuerySet

from annotations.jobs import services as jobs
from annotations.jobs.models import Job
from annotations.jobs.registry import job_kind
from annotations.jobs.run import Run
from annotations.studies.models import KeptOutcome, Study
from annotations.studies.services.revisions import locked

Work = TypeVar("Work", bound=Callable[..., Any])

LONGEST_SECONDS = 600  # which makes it a quick kind of job, so that it never waits behind a fit

_work_by_kind: dict[str, Callable[..., Any]] = {}


def deferrable(kind: str) -> Callable[[Work], Work]:
    """Register `work(study, job_id, **params)`, which returns JSON. `job_id` is None when a request does it."""

    def register(work: Work) -> Work:
        _work_by_kind[kind] = work
        job_kind(kind, seconds=LONGEST_SECONDS)(partial(_work_and_keep, work))
        return work

    return register


@dataclass(frozen=True)
class Task:
    """Outcomes with the same `name` answer the same question, so a newer one replaces an older."""

    kind: str
    name: str
    title: str
    params: dict[str, Any]


def outcome_or_job(
    study: Study, task: Task, *, large: bool, is_current: Callable[[KeptOutcome], bool] = lambda kept: True
) -> Any | Job:
    """What the work returns, or else the job that is doing it or has failed to."""
    if not large:
        return _work_by_kind[task.kind](study, None, **task.params)
    kept = _standing(study, task, is_current) or _start(study, task, is_current)
    return json.loads(kept.content) if kept.content else kept.job


def _kept_under(study: Study, name: str) -> QuerySet[KeptOutcome]:
    return KeptOutcome.objects.filter(study=study, name=name)


def _standing(study: Study, task: Task, is_current: Callable[[KeptOutcome], bool]) -> KeptOutcome | None:
    newest = _kept_under(study, task.name).select_related("job").order_by("pk").last()
    return newest if newest and (newest.job.is_open or is_current(newest)) else None


def _start(study: Study, task: Task, is_current: Callable[[KeptOutcome], bool]) -> KeptOutcome:
    with locked(study.pk) as fresh:
        if started_meanwhile := _standing(study, task, is_current):
            return started_meanwhile
        job = jobs.start(task.kind, params=task.params, title=task.title, subject=study.subject)
        return KeptOutcome.objects.create(study=study, name=task.name, revision=fresh.revision, job=job)


def outcome_of_job(study: Study, task: Task, job_id: int) -> Any | Job | None:
    """As `outcome_or_job`, for someone who waits for one job however the study changes. None if it is not kept."""
    kept = _kept_under(study, task.name).select_related("job").filter(job=job_id).first()
    return kept and (json.loads(kept.content) if kept.content else kept.job)


def _work_and_keep(work: Callable[..., Any], run: Run, **params: Any) -> None:
    own = KeptOutcome.objects.filter(job=run.job)
    if kept := own.select_related("study").first():
        content = json.dumps(work(kept.study, run.job.pk, **params))
        with locked(kept.study_id):
            own.update(content=content)
            _kept_under(kept.study, kept.name).filter(pk__lt=kept.pk).delete()
            run.confirm()


def forget_outcomes(study: Study) -> None:
    """Under the study's lock, when consent is withdrawn: any of them may name or show the picture."""
    everything = KeptOutcome.objects.filter(study=study)
    for kept in everything.select_related("job").defer("content"):
        jobs.cancel(kept.job)
    everything.delete()
