"""Decide what an upload does now and what becomes a job."""

import re
import uuid
from contextlib import suppress
from datetime import timedelta
from typing import Any, BinaryIO, cast

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.images.services import save_file
from annotations.jobs import services as jobs
from annotations.jobs.models import OPEN_STATES, Job, State
from annotations.studies.erasure.names import without_withdrawn_names
from annotations.studies.models import Study, Upload, WithdrawnName, WithdrawnPicture
from concordance.errors import InputError
from concordance.pictures import limits
from concordance.tables import MAX_BYTES as MAX_TABLE_BYTES

ARCHIVE_JOB = "study.import-archive"
LARGEST_TABLE_IN_REQUEST = 8_000_000
WORKBOOK_COST = 8  # a byte of XLSX takes at least this many times longer to read than one of CSV
KEEP_FOR_RETRY = timedelta(hours=24)


def check_size(file: File, limit: int) -> None:
    if (file.size or 0) > limit:
        raise InputError(_("The file is larger than %d MB.") % (limit // 10**6))


def read_upload(file: UploadedFile, limit: int = MAX_TABLE_BYTES) -> bytes:
    check_size(file, limit)
    file.seek(0)
    return file.read()


def read_picture(file: UploadedFile) -> bytes:
    return read_upload(file, limits.MAX_FILE_BYTES)


def open_upload(path: str) -> BinaryIO:
    if not default_storage.exists(path):
        raise InputError(_("The uploaded file is no longer kept. Upload it again."))
    return cast(BinaryIO, default_storage.open(path))


def start_job(kind: str, study: Study, file: File, actor: User, **options: Any) -> Job:
    path = f"uploads/{uuid.uuid4().hex}"
    file.seek(0)
    save_file(path, file)
    with transaction.atomic():
        params = {"study_id": study.pk, "path": path, **options}
        title = _("Import %s") % without_withdrawn_names(study, file.name or "")
        job = jobs.start(kind, params=params, title=title, subject=study.subject, user=actor)
        Upload.objects.create(path=path, job=job)
    return job


def delete_spent_uploads() -> None:
    """One that failed or was cancelled is kept for another try, unless it could hold a patient who has withdrawn."""
    spent = Q(job__state=State.DONE) | Q(job__finished_at__lt=timezone.now() - KEEP_FOR_RETRY)
    if WithdrawnPicture.objects.exists() or WithdrawnName.objects.exists():
        spent = ~Q(job__state__in=OPEN_STATES)
    for upload in Upload.objects.filter(spent):
        default_storage.delete(upload.path)
        upload.delete()


def delete_orphaned_uploads() -> None:
    """A server that dies while it stores an upload leaves the file, or its draft, with no row."""
    with suppress(FileNotFoundError):  # no upload yet, or another sweep is at work
        names = default_storage.listdir("uploads")[1]
        ours = {f"uploads/{name}" for name in names if re.fullmatch(r"[0-9a-f]{32}|\.draft-.*", name)}
        for path in ours.difference(Upload.objects.values_list("path", flat=True)):
            if default_storage.get_modified_time(path) < timezone.now() - KEEP_FOR_RETRY:
                default_storage.delete(path)
