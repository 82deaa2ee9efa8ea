"""A dropped table waits here to be previewed, corrected and confirmed. Until then nothing enters the study."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotations.accounts.models import User
from annotations.diagnoses.selectors import using_site_list
from annotations.errors import Conflict
from annotations.images.services import save_file
from annotations.jobs import services as jobs
from annotations.jobs.models import Job, State
from annotations.jobs.run import Run
from annotations.studies.erasure.names import without_withdrawn_names
from annotations.studies.imports import direct_import, importing, stored_previews
from annotations.studies.imports.importing import PlanChanged, Preview
from annotations.studies.imports.purposes import Options, purpose_of
from annotations.studies.models import Draft, Import, Study
from annotations.studies.models.imports import DRAFT_FOLDER
from annotations.studies.selectors import Access
from annotations.studies.services import uploads
from concordance.errors import InputError
from concordance.tables import likely_purposes
from concordance.tables.mapping import TableMapping

PREVIEW_JOB = "study.preview-draft"
IMPORT_JOB = "study.import-draft"
KEPT_FOR = timedelta(hours=24)
IS_GONE = gettext_lazy("This table is no longer kept, and nothing was imported from it now. Upload it again.")


def drafts_for(access: Access) -> QuerySet[Draft]:
    """A manager's own."""
    kept = access.study.drafts.filter(author=access.user, created_at__gt=timezone.now() - KEPT_FOR)
    return kept.order_by("-created_at") if access.manages else kept.none()


def import_of(study: Study, draft_id: uuid.UUID) -> Import | None:
    """What a draft became, once it is gone."""
    return study.imports.filter(draft=draft_id).first()


def start_draft(*, study: Study, file: File, actor: User, purpose: str = "", name: str = "") -> Draft:
    """The file is not read yet. Without a `purpose`, the first preview proposes one."""
    if purpose:
        purpose_of(purpose)
    file_name = importing.shown_name(file.name or "")
    draft = Draft.objects.create(  # before its file, so that a file without a row is always one to delete
        study=study,
        author=actor,
        file_name=file_name,
        is_large=direct_import.is_large(file),
        purpose=purpose,
        name=importing.shown_name(name),
    )
    try:
        save_file(draft.path, file)
    except InputError:
        draft.delete()
        raise
    return draft


@contextmanager
def locked(draft: Draft) -> Iterator[None]:
    with transaction.atomic():
        try:
            draft.refresh_from_db(from_queryset=Draft.objects.select_for_update())
        except Draft.DoesNotExist:
            raise Conflict(str(IS_GONE)) from None
        yield


def change_draft(draft: Draft, *, mapping: Any = None, purpose: str = "", name: str | None = None) -> None:
    """`mapping` replaces the author's own, and an empty one starts afresh. So does a new `purpose`.

    With no change at all, a large draft's preview is still worked out again.
    """
    with locked(draft):
        if draft.import_job and draft.import_job.is_open:
            raise Conflict(_("This table is being imported."))
        if purpose and purpose != draft.purpose:
            draft.purpose, draft.chosen = purpose_of(purpose).key, None
        if mapping is not None:
            draft.chosen = TableMapping.from_json(mapping).to_json()
        if name is not None:
            draft.name = importing.shown_name(name)
        if not draft.chosen:
            draft.remembered = None
        if draft.preview_job:
            jobs.cancel(draft.preview_job)
        draft.version, draft.preview, draft.preview_job, draft.import_job = draft.version + 1, "", None, None
        draft.save()


def settle(draft: Draft, settings: Sequence[tuple[Sequence[str], Any]]) -> None:
    """Change some of the author's own settings, each as `TableMapping.settled` does."""
    with locked(draft):
        mapping = TableMapping.from_json(draft.chosen)
        for setting, value in settings:
            mapping = mapping.settled(setting, value)
        change_draft(draft, mapping=mapping)


def preview_of(draft: Draft) -> Preview | Job:
    """For a large draft, the job that is working it out or importing it, or that failed to work it out."""
    if not draft.is_large:
        return _work_out(draft)
    with locked(draft):
        if draft.import_job and draft.import_job.is_open:
            return draft.import_job
        if not draft.preview:
            if draft.preview_job is None or draft.preview_job.state == State.DONE:
                draft.preview_job = _start(PREVIEW_JOB, draft, _("Read %s"))
                draft.save(update_fields=["preview_job"])
            return draft.preview_job
    return stored_previews.decode(draft.preview)


def _work_out(draft: Draft) -> Preview:
    """The first time, it also settles the draft's purpose and takes up a remembered mapping."""
    data = _read(draft)
    if not draft.purpose:
        draft.purpose = next(iter(_likely_purposes(draft.study, data)), "labels")
    preview = importing.preview_table(
        study=draft.study, purpose=draft.purpose, data=data, mapping=draft.chosen, options=_options(draft)
    )
    if draft.chosen is None:
        draft.chosen, draft.remembered_id = preview.chosen.to_json(), preview.remembered
        _unchanged(draft).update(purpose=draft.purpose, chosen=draft.chosen, remembered=draft.remembered_id)
    return replace(preview, remembered=draft.remembered_id, also_holds=_also_holds(draft, data))


def _also_holds(draft: Draft, data: bytes) -> str:
    """A public data set's one table has both details and biopsies, and each import takes only its own part."""
    other = {"metadata": "reference", "reference": "metadata"}.get(draft.purpose)
    if other is None or draft.study.imports.filter(purpose=other, file_name=draft.file_name, undone_at=None).exists():
        return ""
    return other if other in _likely_purposes(draft.study, data) else ""


@using_site_list()
def _likely_purposes(study: Study, data: bytes) -> Sequence[str]:
    try:
        return likely_purposes(data, study.protocol)
    except InputError:  # the preview says why the file cannot be opened
        return ()


def confirm_draft(*, study: Study, draft_id: uuid.UUID, actor: User, digest: str) -> Import | Job:
    """`digest` is that of the plan which its author saw. A second confirmation gives the first one's import or job."""
    draft = study.drafts.filter(pk=draft_id, author=actor, created_at__gt=timezone.now() - KEPT_FOR).first()
    try:
        if draft is None:
            raise Conflict(str(IS_GONE))
        if not draft.is_large:
            return _import(draft, digest)
        with locked(draft):
            if draft.import_job is None or not draft.import_job.is_open:
                draft.import_job = _start(IMPORT_JOB, draft, _("Import %s"), digest=digest)
                draft.save(update_fields=["import_job"])
            return draft.import_job
    except InputError:
        if first := import_of(study, draft_id):
            return first
        raise


def _import(draft: Draft, digest: str, confirm: Callable[[], None] = lambda: None) -> Import:
    if not draft.purpose:  # nobody has seen a plan
        raise PlanChanged

    def use_up() -> None:
        if not Draft.objects.filter(pk=draft.pk).delete()[0]:  # discarded, or consent was withdrawn meanwhile
            raise Conflict(str(IS_GONE))
        confirm()

    record = importing.import_table(
        study=draft.study,
        purpose=draft.purpose,
        data=_read(draft),
        actor=draft.author,
        mapping=draft.chosen,
        options=_options(draft),
        expected=digest,
        draft=draft.pk,
        confirm=use_up,
    )
    default_storage.delete(draft.path)
    return record


def discard_draft(draft: Draft) -> None:
    for job in (draft.preview_job, draft.import_job):
        if job:
            jobs.cancel(job)
    Draft.objects.filter(pk=draft.pk).delete()
    default_storage.delete(draft.path)


def run_preview(run: Run, *, draft_id: str) -> None:
    if draft := Draft.objects.filter(pk=draft_id).first():
        with direct_import.stored_refusals(run, draft.study):
            _unchanged(draft).update(preview=stored_previews.encode(_work_out(draft)))


def run_import(run: Run, *, draft_id: str, digest: str) -> dict[str, int]:
    record = Import.objects.filter(draft=draft_id).first()
    if record is None:
        draft = Draft.objects.filter(pk=draft_id).first()
        if draft is None:
            raise InputError(str(IS_GONE))
        try:
            with direct_import.stored_refusals(run, draft.study):
                record = _import(draft, digest, run.commit)
        except InputError:
            Draft.objects.filter(pk=draft.pk).update(preview="", preview_job=None, version=F("version") + 1)
            raise
    return {"import_id": importing.once_stored(record).pk}


def delete_spent_drafts() -> None:
    """Those that are a day old, and every file whose row has gone."""
    Draft.objects.filter(created_at__lte=timezone.now() - KEPT_FOR).delete()
    with suppress(FileNotFoundError):  # no draft yet, or another sweep is at work
        names = default_storage.listdir(DRAFT_FOLDER)[1]
        for name in set(names).difference(pk.hex for pk in Draft.objects.values_list("pk", flat=True)):
            path = f"{DRAFT_FOLDER}/{name}"
            being_written = name.startswith(".") and default_storage.get_modified_time(path) > timezone.now() - KEPT_FOR
            if not being_written:
                default_storage.delete(path)


def _unchanged(draft: Draft) -> QuerySet[Draft]:
    return Draft.objects.filter(pk=draft.pk, version=draft.version)


def _options(draft: Draft) -> Options:
    return Options(name=draft.name, file_name=draft.file_name)


def _read(draft: Draft) -> bytes:
    with uploads.open_upload(draft.path) as file:
        return file.read()


def _start(kind: str, draft: Draft, title: str, **params: str) -> Job:
    title %= without_withdrawn_names(draft.study, draft.file_name)
    params["draft_id"] = str(draft.pk)
    return jobs.start(kind, params=params, title=title, subject=draft.study.subject, user=draft.author)
