"""Read stored results. Each selector checks that this user may see them."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, cast

import numpy as np
from django.db.models import F, QuerySet, Sum
from django.utils import timezone

from annotations.consensus.models import Decision, PictureFit, Result, ResultPart
from annotations.consensus.result_chunks import Chunk, chunk_index, decode_chunk
from annotations.jobs.models import Job, State
from annotations.jobs.selectors import failing_jobs
from annotations.studies.models import Study
from annotations.studies.selectors import Access
from annotations.studies.services.revisions import FIT_JOB, PICTURES_JOB, RECOMPUTE_JOB
from concordance.analysis.material import Material
from concordance.analysis.running import Running
from concordance.analysis.whole_study import fit_study
from concordance.from_json import from_json
from concordance.labels import Labels
from concordance.results import RESULT_FORMAT, Statistics
from concordance.truth.inference import IMAGE_AIDED, Method

RESULT_JOBS = (RECOMPUTE_JOB, FIT_JOB)
LARGE_FIELDS = ("statistics_json", "counts", "review", "protocol_json")


@dataclass(frozen=True)
class Freshness:
    """How the stored result stands to the study. `revision` is 0 before the first one."""

    revision: int
    fitted_revision: int
    study_revision: int
    computed_at: datetime | None
    fitted_at: datetime | None
    failed_job: Job | None
    awaits_pictures: bool = False  # an image-aided consensus has yet to learn from the latest votes

    @property
    def settled(self) -> bool:
        """It equals a fresh calculation at its own revision."""
        return self.fitted_revision >= self.revision

    @property
    def current(self) -> bool:
        return self.fitted_revision >= self.study_revision and not self.awaits_pictures

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("revision", "fitted_revision", "settled", "current")}


def stored_result(study: Study) -> QuerySet[Result]:
    """One made under other questions, or by another version, is as good as none."""
    return Result.objects.filter(study=study, format=RESULT_FORMAT, protocol_json=study.protocol_json)


def result_summary(study: Study) -> Result | None:
    """Its large fields load only when used."""
    return stored_result(study).defer(*LARGE_FIELDS).first()


def result_for(access: Access) -> Result | None:
    access.require("sees_images")
    return result_summary(access.study)


def freshness(study: Study, result: Result | None) -> Freshness:
    behind = (result.fitted_revision if result else 0) < study.revision
    awaits_pictures = (
        study.method == IMAGE_AIDED
        and not PictureFit.objects.filter(study=study, revision__gte=study.revision).exists()
    )
    awaited = list(RESULT_JOBS) if behind else []
    if awaits_pictures:
        awaited.append(PICTURES_JOB)
    failed = failing_jobs().filter(kind__in=awaited, key=str(study.pk)).first() if awaited else None
    if result is None:
        return Freshness(0, 0, study.revision, None, None, failed, awaits_pictures)
    return Freshness(
        result.revision,
        result.fitted_revision,
        study.revision,
        result.computed_at,
        result.fitted_at,
        failed,
        awaits_pictures,
    )


def why_unaided(result: Result) -> set[str]:
    """Why `auto` stood in for `image-aided`, if it did so on every question."""
    overview = from_json(Statistics, json.loads(result.statistics_json))
    reasons = [each.picture.reason for each in overview.categorical.values() if each.picture]
    return set(filter(None, reasons)) if all(reasons) else set()


def recompute_is_overdue(study: Study, *, by: timedelta) -> bool:
    """Whether its recompute has been due for that long, and is not done."""
    waiting = Job.objects.filter(kind=RECOMPUTE_JOB, key=str(study.pk), state__in=[State.QUEUED, State.RUNNING])
    return waiting.filter(due_at__lt=timezone.now() - by).exists()


def readings_made(study: Study) -> int:
    """From the members' counters, so also those that no result counts."""
    return study.members.aggregate(done=Sum(F("first_count") + F("other_count")))["done"] or 0


def statistics_for(access: Access) -> tuple[Statistics, Freshness]:
    """A rater's or pair's figures are worked out when they are used."""
    running, fresh = running_for(access)
    return running.statistics(), fresh


def running_for(access: Access) -> tuple[Running, Freshness]:
    """Before a worker's first result, that of no readings."""
    access.require("sees_results")
    study = access.study
    result = stored_result(study).defer("review", "protocol_json").first()
    return running_of(study, result) if result else _of_no_readings(study), freshness(study, result)


def running_of(study: Study, result: Result) -> Running:
    overview = from_json(Statistics, json.loads(result.statistics_json))
    return Running.from_bytes(result.counts, study.protocol, tuple(result.raters), overview)


def _of_no_readings(study: Study) -> Running:
    none = np.empty(0, dtype=np.int32)
    answers = np.empty((0, len(study.protocol.questions)), dtype=study.protocol.code_type)
    labels = Labels(study.protocol, (), (), none, none, none, answers)
    material = Material.of(
        labels,
        cast(Method, study.method),
        reference=None,
        seniority=None,
        anchor=False,
        agreement_images=None,
        as_given=answers,
    )
    return Running.of(fit_study(material), to_follow=False)


def chunks_of(result: Result, *, from_number: int = 0, as_fitted: bool = False) -> Iterator[Chunk]:
    """In number order, starting with the chunk that holds `from_number`, and loaded a few at a time."""
    stored = ResultPart.objects.filter(result=result, is_recent=False).order_by("index").values_list("index", "data")
    index, size = chunk_index(from_number), 1
    while batch := list(stored.filter(index__gte=index)[:size]):
        yield from (decode_chunk(data) for _, data in batch) if as_fitted else _as_followed(result, dict(batch))
        index, size = batch[-1][0] + 1, min(4 * size, 32)


def chunks_holding(result: Result, numbers: Iterable[int]) -> Iterator[Chunk]:
    """In number order."""
    stored = ResultPart.objects.filter(result=result, is_recent=False, index__in=set(map(chunk_index, numbers)))
    return _as_followed(result, dict(stored.order_by("index").values_list("index", "data")))


def _as_followed(result: Result, fitted: Mapping[int, bytes | memoryview]) -> Iterator[Chunk]:
    since = ResultPart.objects.filter(result=result, is_recent=True, index__in=fitted)
    recent = dict(since.values_list("index", "data")) if result.revision > result.fitted_revision else {}
    for index, data in fitted.items():
        yield decode_chunk(data).updated(decode_chunk(recent[index])) if index in recent else decode_chunk(data)


def decisions_for(access: Access) -> QuerySet[Decision]:
    """Every decision, also those since replaced."""
    decisions = Decision.objects.filter(study=access.study)
    return decisions if access.sees_images else decisions.none()
