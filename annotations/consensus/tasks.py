from annotations.consensus import predictions, services
from annotations.jobs.registry import chore, job_kind
from annotations.jobs.run import Run
from annotations.studies.imports import direct_import
from annotations.studies.services.revisions import RECOMPUTE_JOB

chore(every=10)(services.request_missing_results)
direct_import.register(predictions.Predictions)


@job_kind(RECOMPUTE_JOB, queue="live", seconds=600, attempts=6, backoff=0.5)
def recompute(run: Run, *, study_id: int) -> None:
    services.recompute(study_id)
