"""Take in a mixed set of files: first the pictures, and then any table among them."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.errors import Unavailable
from annotations.jobs.models import Job
from annotations.jobs.run import Run
from annotations.studies.erasure.mentions import blank_file_names, listed_names
from annotations.studies.erasure.names import withdrawn_mentions, withdrawn_names
from annotations.studies.imports.enclosed_tables import EnclosedTables, is_note, may_be_table
from annotations.studies.imports.mappings import texts_in
from annotations.studies.models import Study
from annotations.studies.services import images, uploads
from annotations.studies.services.attaching import ImagesReport
from annotations.studies.services.images import Source
from concordance.errors import InputError
from concordance.pictures import archives, limits

MOST_TABLES = 20


def pictures_among(sources: Sequence[Source]) -> list[Source]:
    return [source for source in sources if not is_note(source[0]) and not may_be_table(source[0])]


def tables_among(sources: Sequence[Source]) -> list[Source]:
    return [source for source in sources if not is_note(source[0]) and may_be_table(source[0])]


def take_in(
    sources: Sequence[Source],
    tables: EnclosedTables,
    *,
    training: bool = False,
    keep_folders: bool = False,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> ImagesReport:
    """`tables` names the study and the actor, and decides what becomes of each table."""
    report, pictures = ImagesReport(), pictures_among(sources)
    if pictures:
        report = images.add_images(
            study=tables.study,
            sources=pictures,
            actor=tables.actor,
            training=training,
            keep_folders=keep_folders,
            progress=progress,
        )
    report.passed_over = [{"name": path.replace("\0", "")} for path, _read in sources if is_note(path)]
    taken = 0
    for path, read in tables_among(sources):
        progress(len(pictures), len(pictures))
        try:
            if taken == MOST_TABLES:
                raise InputError(_("Only the first %d tables of an upload are read.") % MOST_TABLES)
            report.tables += map(asdict, tables.take(path.replace("\0", ""), read()))
            taken += 1
        except Unavailable:
            raise
        except InputError as error:
            report.reject(path.rpartition("/")[2], error)
    return report


def upload_files(
    *,
    study: Study,
    files: Sequence[UploadedFile],
    actor: User,
    paths: Sequence[str] = (),
    training: bool = False,
    keep_folders: bool = False,
) -> tuple[ImagesReport, list[Job]]:
    """Each ZIP becomes a job, and the rest go in now. `paths` gives back the folders that Django strips from names."""
    if paths and len(paths) != len(files):
        raise InputError(_("Give one of `paths` for each of `files`, in the same order."))
    sources, started, rejected = [], [], []
    for file, given in zip(files, paths or [""] * len(files), strict=True):
        name = file.name or ""
        path = archives.clean_path(given) if "/" in given.replace("\\", "/") else given or name
        if given and not path:  # hidden, or the system's own
            continue
        if not archives.is_archive(name, file.read(512)):
            sources.append((path, partial(uploads.read_picture, file)))
            continue
        try:
            uploads.check_size(file, limits.MAX_ARCHIVE_BYTES)
            file.seek(0)
            with archives.archive_entries(file.file):  # type: ignore[arg-type]
                pass  # a damaged or oversized ZIP is refused now
        except InputError as error:
            rejected.append({"name": name, "reason": str(error)})
        else:
            options = {"training": training, "keep_folders": keep_folders}
            started.append(uploads.start_job(uploads.ARCHIVE_JOB, study, file, actor, **options))
    tables = EnclosedTables(study, actor, in_request=True)
    report = take_in(sources, tables, training=training, keep_folders=keep_folders)
    report.rejected += rejected
    return report, started


def import_archive(run: Run, *, study_id: int, path: str, training: bool, keep_folders: bool = False) -> dict[str, Any]:
    study, actor = Study.objects.get(pk=study_id), run.job.requested_by
    tables = EnclosedTables(study, actor, confirm=run.confirm)
    with uploads.open_upload(path) as file, archives.archive_entries(file) as entries:
        sources = [(entry.path, entry.read) for entry in entries]
        report = take_in(sources, tables, training=training, keep_folders=keep_folders, progress=run.progress)
    # The report is stored, and consent may even have been withdrawn while the import ran.
    result = asdict(report)
    blank_file_names(result, withdrawn_names(study, listed_names(result)).union(report.withdrawn_names))
    for table in result["tables"]:
        quoting = {"name": table["name"], "message": table["message"]}
        table |= withdrawn_mentions(study, texts_in(quoting)).blanked(quoting)
    return result
