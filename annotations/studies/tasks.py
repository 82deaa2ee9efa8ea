from annotations.accounts.models import User
from annotations.database import overwrite_deleted_rows
from annotations.jobs import selectors as job_selectors
from annotations.jobs.registry import chore, job_kind
from annotations.jobs.run import Run
from annotations.studies import mixed_uploads, near_duplicates, selectors
from annotations.studies.erasure import erasing, holds
from annotations.studies.imports import direct_import, drafts, steps
from annotations.studies.imports.details import Metadata, References
from annotations.studies.imports.labels import Labels
from annotations.studies.models import Study
from annotations.studies.services import assignments, reminders, uploads

job_selectors.overseers.append(selectors.jobs_overseen_by)
job_selectors.veils.append(selectors.job_would_unblind)
chore(every=15)(assignments.release_abandoned)
chore(every=15)(uploads.delete_spent_uploads)
chore(every=3600)(uploads.delete_orphaned_uploads)
chore(every=3600)(reminders.remind_before_deadlines)
chore(every=5)(steps.resume_stalled)
chore(every=300)(drafts.delete_spent_drafts)

direct_import.register(Labels)
direct_import.register(References)
direct_import.register(Metadata)
job_kind(drafts.PREVIEW_JOB, seconds=600)(drafts.run_preview)  # a quick kind, since someone is waiting for it
job_kind(drafts.IMPORT_JOB)(drafts.run_import)
job_kind(uploads.ARCHIVE_JOB, seconds=12 * 3600, attempts=5)(mixed_uploads.import_archive)


@job_kind(steps.FINISH_JOB, seconds=600)  # a quick kind, since a study's managers are waiting
def finish_import(run: Run, *, study_id: int) -> None:
    steps.await_import(study_id)


@job_kind(near_duplicates.FINGERPRINTS_JOB, seconds=12 * 3600, attempts=12)
def take_fingerprints(run: Run) -> None:
    near_duplicates.complete_fingerprints(run.progress)


# These three are quick kinds, so that they never wait behind a training.
@job_kind(erasing.FILES_JOB, seconds=600, attempts=17)  # the last try comes after about 36 hours
def erase_files(run: Run, *, digests: list[str]) -> None:
    erasing.erase_files(digests)


@job_kind(erasing.COMPACT_JOB, seconds=600, attempts=17)
def compact_database(run: Run) -> None:
    overwrite_deleted_rows()


@job_kind(holds.MAIL_JOB, seconds=120, attempts=15, backoff=5)
def mail_about_hold(run: Run, *, study_id: int, user_id: int) -> None:
    holds.mail_manager(Study.objects.get(pk=study_id), User.objects.get(pk=user_id))


@job_kind(reminders.MAIL_JOB, seconds=120, attempts=15, backoff=5)
def mail_reminder(run: Run, *, member_id: int) -> None:
    reminders.mail_reminder(member_id)
