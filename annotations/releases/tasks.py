from dataclasses import asdict

from annotations.jobs.registry import job_kind
from annotations.jobs.run import Run
from annotations.releases import changes, prepared, services
from annotations.releases.models import Release


@job_kind(services.BUILD_JOB, seconds=4 * 3600)
def build(run: Run, *, study_id: int, number: int, seen: dict[str, str] | None = None) -> dict[str, int]:
    services.build_release(run, Release.objects.select_related("study").get(study=study_id, number=number), seen)
    return {"number": number}


@job_kind(changes.COMPARE_JOB, seconds=600)
def compare(run: Run, *, before: int, after: int) -> None:
    prepared.fill(
        run,
        lambda study: asdict(
            changes.changes_between(study.releases.get(number=before), study.releases.get(number=after))
        ),
    )
