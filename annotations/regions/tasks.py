from typing import Any

from annotations.jobs.registry import job_kind
from annotations.jobs.run import Run
from annotations.regions import computation, uploads
from annotations.regions.selectors import IMPORT_JOB
from annotations.studies.services.revisions import REGIONS_JOB


@job_kind(REGIONS_JOB, seconds=600, attempts=6, backoff=0.5)  # a quick kind, apart from the queue of live results
def recompute(run: Run, *, study_id: int) -> None:
    computation.recompute(study_id)


@job_kind(IMPORT_JOB)
def import_marks(run: Run, **upload: Any) -> dict[str, Any]:
    return uploads.run_import(run, **upload)
