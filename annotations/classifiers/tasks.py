from annotations.classifiers import services
from annotations.classifiers.models import Experiment
from annotations.jobs.registry import LONGEST_JOB_SECONDS, chore, job_kind
from annotations.jobs.run import Run
from annotations.studies.workspace import delete_abandoned_workspaces, purge_unused_features

chore(every=600)(delete_abandoned_workspaces)


@job_kind(services.EXPERIMENT_JOB, seconds=LONGEST_JOB_SECONDS)
def run_experiment(run: Run, *, study_id: int, number: int) -> None:
    from annotations.classifiers.experiments import carry_out  # slow to import, and only a worker needs it

    carry_out(run, Experiment.objects.get(study=study_id, number=number))


@job_kind(services.PURGE_JOB, attempts=12)
def purge(run: Run, *, digests: list[str]) -> None:
    """Nothing starts one now, but a database from version 0.1.0 may still owe it."""
    purge_unused_features(digests)
