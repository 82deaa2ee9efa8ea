from dataclasses import asdict
from typing import Any

from annotations.jobs.registry import job_kind
from annotations.jobs.run import Run
from annotations.releases import changes, services
from annotations.releases.models import Release
from annotations.studies.deferring import deferrable
from annotations.studies.models import Study


@job_kind(services.BUILD_JOB, seconds=4 * 3600)
def build(run: Run, *, study_id: int, number: int, seen: dict[str, str] | None = None) -> dict[str, int]:
    services.build_release(run, Release.objects.select_related("study").get(study=study_id, number=number), seen)
    return {"number": number}


@deferrable(changes.COMPARE_JOB)
def compare(study: Study, job_id: int | None, *, before: int, after: int) -> dict[str, Any]:
    return asdict(changes.changes_between(study.releases.get(number=before), study.releases.get(number=after)))
