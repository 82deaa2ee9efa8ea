"""When a study's result is fitted afresh, and when it only follows its new readings."""

import time
from datetime import datetime

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from annotations.consensus.fitting import CURRENT, recompute
from annotations.consensus.following import follow
from annotations.consensus.models import Result
from annotations.consensus.selectors import result_summary, stored_result
from annotations.jobs import services as jobs
from annotations.jobs import slots
from annotations.jobs.models import OPEN_STATES, Job, State
from annotations.jobs.run import NotYet
from annotations.studies.models import Study
from annotations.studies.services.revisions import FIT_JOB, RECOMPUTE_JOB, request_recompute
from annotations.studies.size import is_large, size_of
from concordance.results import RESULT_FORMAT

QUICK_FIT_SECONDS = 0.5
FOLLOWING_PAUSE_SECONDS = 0.7  # readings gather meanwhile, and many cost little more than one
LONGEST_QUIET_SECONDS = 5
CHANGED_SHARE = 0.05
FIT_TIME_SHARE = 0.05  # of a core, at most, for a study that is never quiet
LONGEST_WAIT_SECONDS = 10
POLL_SECONDS = 0.1


def keep_up(study_id: int) -> None:
    """A light study is fitted here and now. A heavy one follows its readings, and is fitted by another job."""
    study = Study.objects.filter(pk=study_id).first()
    if study is None:
        return
    result = result_summary(study)
    if _is_light(study, result):
        recompute(study_id)
        return
    if result and result.revision >= study.revision:
        return
    if result and (pause := FOLLOWING_PAUSE_SECONDS - _seconds_since(result.computed_at)) > 0:
        raise NotYet(pause)
    with slots.room_in("follow") as room:
        if not room:
            raise NotYet(FOLLOWING_PAUSE_SECONDS / 3)
        if follow(study_id):
            return
    fit = _jobs(study, FIT_JOB).first()
    if fit is None or not fit.is_open:
        _request_fit(study)
    if fit is None or fit.failing_since is None:
        raise NotYet(FOLLOWING_PAUSE_SECONDS)  # to follow what arrives during that fit


def _is_light(study: Study, result: Result | None) -> bool:
    size = size_of(study)
    if not size.is_large:
        return True
    if result is None or not result.fitted_weight:
        return False
    return result.fit_seconds * max(1, size.weight / result.fitted_weight) < QUICK_FIT_SECONDS


def request_due_fits() -> None:
    followed = Q(result__fitted_revision__lt=F("result__revision"))
    for study in Study.objects.exclude(CURRENT).filter(followed):
        result = result_summary(study)
        if result and _is_fit_due(study, result):
            tried = Q(state__in=OPEN_STATES) | Q(state=State.FAILED, finished_at__gte=result.computed_at)
            if not _jobs(study, FIT_JOB).filter(tried).exists():
                _request_fit(study)


def _is_fit_due(study: Study, result: Result) -> bool:
    cost, age = result.fit_seconds, _seconds_since(result.fitted_at or result.computed_at)
    quiet = _seconds_since(result.computed_at) if result.revision >= study.revision else 0
    return age >= cost and (
        quiet >= min(cost, LONGEST_QUIET_SECONDS)
        or age * FIT_TIME_SHARE >= cost
        or study.revision - result.fitted_revision >= CHANGED_SHARE * size_of(study).readings
    )


def request_missing_results() -> None:
    """After an upgrade or a restore, a result can be out of date with no job to say so."""
    followed = Q(result__revision__gte=F("revision"), result__format=RESULT_FORMAT)
    for study in Study.objects.exclude(followed).only("slug", "protocol_json"):
        if not _jobs(study, RECOMPUTE_JOB, FIT_JOB).filter(state__in=[*OPEN_STATES, State.FAILED]).exists():
            request_recompute(study)


def catch_up(study: Study) -> None:
    """For a request that needs a fit of the study's present revision. A large study's is waited for, but briefly."""
    if not is_large(study):
        recompute(study.pk)
        return
    caught_up = stored_result(study).filter(fitted_revision__gte=study.revision)
    if caught_up.exists():
        return
    _request_fit(study)
    under_way = _jobs(study, FIT_JOB).filter(state__in=OPEN_STATES, failing_since=None)
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while not caught_up.exists() and under_way.exists() and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)


def _request_fit(study: Study) -> None:
    jobs.request(FIT_JOB, key=str(study.pk), params={"study_id": study.pk}, subject=study.subject)


def _jobs(study: Study, *kinds: str) -> QuerySet[Job]:
    return Job.objects.filter(kind__in=kinds, key=str(study.pk))


def _seconds_since(moment: datetime) -> float:
    """If the clock has been set back, it was long ago."""
    return abs((timezone.now() - moment).total_seconds())
