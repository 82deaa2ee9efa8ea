"""An upload of marks always becomes a job, since a small ZIP can hold many large masks."""

import tempfile
import zipfile
from collections.abc import Sequence
from typing import Any

from django.core.files import File
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.jobs.models import Job
from annotations.jobs.run import Run
from annotations.regions.importing import Unknown, import_marks
from annotations.regions.selectors import IMPORT_JOB
from annotations.studies.erasure.names import without_withdrawn_names
from annotations.studies.imports.direct_import import stored_refusals
from annotations.studies.models import Study
from annotations.studies.services import uploads
from concordance.errors import InputError
from concordance.pictures.limits import MAX_MARKS_BYTES
from concordance.regions.files.reading import read_marks_file


def upload_marks(
    *, study: Study, files: Sequence[File], actor: User, unknown: Unknown = "refuse", dry_run: bool = False
) -> Job:
    """Several files are read as one folder."""
    if not files:
        raise InputError(_("Choose a file."))
    if len({file.name for file in files}) < len(files):
        raise InputError(_("Two of the files have one name. Put folders in a ZIP, which keeps their paths."))
    options = {"unknown": unknown, "dry_run": dry_run}
    if len(files) == 1:
        uploads.check_size(files[0], MAX_MARKS_BYTES)
        name = without_withdrawn_names(study, files[0].name or "")
        return uploads.start_job(IMPORT_JOB, study, files[0], actor, file_name=name, **options)
    with tempfile.TemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            for file in files:
                with archive.open(file.name or "", "w", force_zip64=True) as member:
                    member.writelines(file.chunks())
        name = _("%d files") % len(files)
        return uploads.start_job(IMPORT_JOB, study, File(packed, name), actor, file_name=name, **options)


def run_import(
    run: Run, *, study_id: int, path: str, file_name: str, unknown: Unknown, dry_run: bool
) -> dict[str, Any]:
    study = Study.objects.get(pk=study_id)
    with stored_refusals(run, study):
        run.progress(0, 0, _("Reading the marks"))
        with uploads.open_upload(path) as file:
            found = read_marks_file(file, file_name)
        run.progress(0, 0, _("Checking them") if dry_run else _("Storing them"))
        options: dict[str, Any] = {"unknown": unknown, "file_name": file_name, "dry_run": dry_run}
        return import_marks(study=study, found=found, actor=run.job.requested_by, confirm=run.confirm, **options)
