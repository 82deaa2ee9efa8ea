"""Read stored results. Each selector checks that this user may see them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, cast

import numpy as np
from django.db.models import F, QuerySet, Sum
from django.utils import timezone

from annotations.consensus.models import Decision, Result, ResultPart
from annotations.consensus.result_chunks import Chunk, chunk_index, decode_chunk
from annotations.jobs.models import Job, State
from annotations.jobs.selectors import failing_jobs
from annotations.studies.models import Study
from annotations.studies.selectors import Access
from annotations.studies.services.revisions import RECOMPUTE_JOB
from concordance.analysis import analyze
from concordance.from_json import from_json
from concordance.labels import Labels
from concordance.results import RESULT_FORMAT, Statistics
from concordance.truth.inference import Method


@dataclass(frozen=True)
class Freshness:
    """How the stored result stands to the study. `revision` is 0 before the first one."""

    revision: int
    study_revision: int
    computed_at: datetime | None
    failed_job: Job | None

    @property
    def current(self) -> bool:
        return self.revision >= self.study_revision


def stored_result(study: Study) -> QuerySet[Result]:
    """One made under other questions, or by another version, is as good as none."""
    return Result.objects.filter(study=study, format=RESULT_FORMAT, protocol_json=study.protocol_json)


def result_for(access: Access) -> Result | None:
    """Its large fields load only when used."""
    access.require("sees_images")
    return stored_result(access.study).defer("statistics_json", "review", "protocol_json").first()


def freshness(study: Study, result: Result | None) -> Freshness:
    revision, computed_at = (result.revision, result.computed_at) if result else (0, None)
    behind = revision < study.revision
    failed = failing_jobs().filter(kind=RECOMPUTE_JOB, key=str(study.pk)).first() if behind else None
    return Freshness(revision, study.revision, computed_at, failed)


def recompute_is_overdue(study: Study, *, by: timedelta) -> bool:
    """Whether its recompute has been due for that long, and is not done."""
    waiting = Job.objects.filter(kind=RECOMPUTE_JOB, key=str(study.pk), state__in=[State.QUEUED, State.RUNNING])
    return waiting.filter(due_at__lt=timezone.now() - by).exists()


def readings_made(study: Study) -> int:
    """From the members' counters, so also those that no result counts."""
    return study.members.aggregate(done=Sum(F("first_count") + F("other_count")))["done"] or 0


def statistics_for(access: Access) -> tuple[Statistics, Freshness]:
    stored, fresh = statistics_json_for(access)
    return from_json(Statistics, stored), fresh


def statistics_json_for(access: Access) -> tuple[dict[str, Any], Freshness]:
    """What `analyze --json` prints. Before a worker's first result, that of no readings."""
    access.require("sees_results")
    result = stored_result(access.study).defer("review").first()
    statistics = json.loads(result.statistics_json) if result else _of_no_readings(access.study)
    return statistics, freshness(access.study, result)


def _of_no_readings(study: Study) -> dict[str, Any]:
    none = np.empty(0, dtype=np.int32)
    answers = np.empty((0, len(study.protocol.questions)), dtype=study.protocol.code_type)
    return analyze(
        Labels(study.protocol, (), (), none, none, none, answers), method=cast(Method, study.method)
    ).to_dict()


def chunks_of(result: Result, *, from_number: int = 0) -> Iterator[Chunk]:
    """In number order, starting with the chunk that holds `from_number`, and loaded a few at a time."""
    stored = ResultPart.objects.filter(result=result).order_by("index").values_list("index", "data")
    index, size = chunk_index(from_number), 1
    while batch := list(stored.filter(index__gte=index)[:size]):
        yield from (decode_chunk(data) for _, data in batch)
        index, size = batch[-1][0] + 1, min(4 * size, 32)


def chunks_holding(result: Result, numbers: Iterable[int]) -> Iterator[Chunk]:
    """In number order."""
    stored = ResultPart.objects.filter(result=result, index__in=set(map(chunk_index, numbers)))
    return map(decode_chunk, stored.order_by("index").values_list("data", flat=True))


def decisions_for(access: Access) -> QuerySet[Decision]:
    """Every decision, also those since replaced."""
    decisions = Decision.objects.filter(study=access.study)
    return decisions if access.sees_images else decisions.none()
