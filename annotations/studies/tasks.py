from dataclasses import asdict
from typing import Any, BinaryIO, cast

from django.core.files.storage import default_storage
from django.utils.translation import gettext as _

from annotations.images.archives import archive_entries
from annotations.jobs import selectors as job_selectors
from annotations.jobs.registry import chore, job_kind
from annotations.jobs.run import Run
from annotations.studies import selectors
from annotations.studies.models import Study
from annotations.studies.services import assignments, images, labels, uploads
from concordance.errors import InputError

job_selectors.overseers.append(selectors.jobs_overseen_by)
chore(every=15)(assignments.release_abandoned)
chore(every=15)(uploads.delete_spent_uploads)
chore(every=3600)(uploads.delete_orphaned_uploads)


def _open_upload(path: str) -> BinaryIO:
    if not default_storage.exists(path):
        raise InputError(_("The uploaded file is no longer kept. Upload it again."))
    return cast(BinaryIO, default_storage.open(path))


@job_kind(uploads.ARCHIVE_JOB, seconds=12 * 3600, attempts=5)
def import_archive(run: Run, *, study_id: int, path: str, training: bool) -> dict[str, Any]:
    with _open_upload(path) as file, archive_entries(file) as entries:
        report = images.add_images(
            study=Study.objects.get(pk=study_id),
            sources=[(entry.name, entry.read) for entry in entries],
            actor=run.job.requested_by,
            training=training,
            progress=run.progress,
        )
    return asdict(report)


@job_kind(uploads.LABELS_JOB)
def import_labels(run: Run, *, study_id: int, path: str, **options: Any) -> dict[str, Any]:
    with _open_upload(path) as file:
        data = file.read()
    study = Study.objects.get(pk=study_id)
    return asdict(
        labels.import_labels(study=study, data=data, actor=run.job.requested_by, confirm=run.confirm, **options)
    )
