from annotations.consensus import fitting, picture_learning, predictions, scheduling
from annotations.jobs.registry import LONGEST_JOB_SECONDS, chore, job_kind
from annotations.jobs.run import Run
from annotations.studies.imports import direct_import
from annotations.studies.services.revisions import FIT_JOB, PICTURES_JOB, RECOMPUTE_JOB

chore(every=10)(scheduling.request_missing_results)
chore(every=0)(scheduling.request_due_fits)
chore(every=2)(picture_learning.request_due_lessons)
direct_import.register(predictions.Predictions)


@job_kind(RECOMPUTE_JOB, queue="live", seconds=600, attempts=6, backoff=0.5)
def keep_up(run: Run, *, study_id: int) -> None:
    scheduling.keep_up(study_id)


@job_kind(FIT_JOB, queue="live", seconds=1800, attempts=6, backoff=0.5, lane="fit")
def fit(run: Run, *, study_id: int) -> None:
    fitting.recompute(study_id)


@job_kind(PICTURES_JOB, seconds=LONGEST_JOB_SECONDS)
def learn_pictures(run: Run, *, study_id: int) -> None:
    picture_learning.keep_learning(run, study_id)
