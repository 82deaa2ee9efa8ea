"""An upload that is imported without a draft: at once if it is small, and otherwise by a job."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from django.core.files import File

from annotations.accounts.models import User
from annotations.errors import Unavailable, questions_of
from annotations.jobs.models import Job
from annotations.jobs.registry import job_kind
from annotations.jobs.run import Run
from annotations.studies.erasure.names import withdrawn_mentions, without_withdrawn_names
from annotations.studies.imports import importing, mappings
from annotations.studies.imports.importing import NO_OPTIONS
from annotations.studies.imports.purposes import Options, Purpose, purposes
from annotations.studies.models import Study
from annotations.studies.services import uploads
from concordance.errors import InputError
from concordance.tables import MAX_BYTES
from concordance.tables.doubts import Doubtful
from concordance.tables.mapping import TableMapping


def register(purpose: type[Purpose]) -> None:
    """Call from the `tasks` of the purpose's own app."""
    purposes[purpose.key] = purpose
    job_kind(job_kind_of(purpose.key))(partial(_run, purpose=purpose.key))


def job_kind_of(purpose: str) -> str:
    return f"study.import-{purpose}"


def is_large(file: File) -> bool:
    """Whether reading it would keep a request too long. A file that is too large even for a job is refused."""
    uploads.check_size(file, MAX_BYTES)
    file.seek(0)
    cost = uploads.WORKBOOK_COST if file.read(2) == b"PK" else 1  # a workbook is a ZIP, whatever it is called
    file.seek(0)
    return (file.size or 0) * cost > uploads.LARGEST_TABLE_IN_REQUEST


def upload_table(
    *,
    study: Study,
    purpose: str,
    file: File,
    actor: User,
    mapping: Any = None,
    options: Options = NO_OPTIONS,
    dry_run: bool = False,
) -> dict[str, Any] | Job:
    """The reply, or the job whose result it will be."""
    options = replace(options, file_name=importing.shown_name(file.name or ""))
    given = None if mapping is None else TableMapping.from_json(mapping).to_json()
    if not is_large(file):
        return _act(study, purpose, file.read(), actor, given, options, dry_run)
    mentions = withdrawn_mentions(study, mappings.texts_in([options.file_name, options.name, given]))
    return uploads.start_job(
        job_kind_of(purpose),
        study,
        file,
        actor,
        question=options.question,
        with_repeats=options.repeats,
        name=mentions.blanked(options.name),
        file_name=mentions.blanked(options.file_name),
        mapping=given and mappings.without(given, mappings.quoting(mentions)),
        dry_run=dry_run,
    )


def _act(
    study: Study,
    purpose: str,
    data: bytes,
    actor: User | None,
    mapping: Any,
    options: Options,
    dry_run: bool,
    **of_job: Any,
) -> dict[str, Any]:
    table: dict[str, Any] = {"study": study, "purpose": purpose, "data": data, "mapping": mapping, "options": options}
    if dry_run:
        return importing.dry_run(**table)
    return importing.reply_for(importing.import_table(**table, actor=actor, **of_job))


def _run(
    run: Run,
    *,
    purpose: str,
    study_id: int,
    path: str,
    question: str | None = None,
    with_repeats: bool = False,
    name: str = "",
    file_name: str = "",
    mapping: Any = None,
    dry_run: bool = False,
) -> dict[str, Any]:
    with uploads.open_upload(path) as file:
        data = file.read()
    study, options = Study.objects.get(pk=study_id), Options(question, with_repeats, name, file_name)
    with stored_refusals(run, study):
        once = uuid.uuid5(uuid.NAMESPACE_URL, path)  # so that a second attempt finds what the first committed
        actor = run.job.requested_by
        reply = _act(study, purpose, data, actor, mapping, options, dry_run, draft=once, confirm=run.commit)
    return _fit_to_store(study, reply)


@contextmanager
def stored_refusals(run: Run, study: Study) -> Iterator[None]:
    """A job's refusal is kept, so it may quote no withdrawn name. A doubtful table's questions become its result."""
    try:
        yield
    except Unavailable:
        raise
    except InputError as error:
        run.held().update(result=_fit_to_store(study, questions_of(error)) if isinstance(error, Doubtful) else None)
        raise InputError(without_withdrawn_names(study, str(error))) from None


def _fit_to_store(study: Study, reply: dict[str, Any]) -> dict[str, Any]:
    mentions = withdrawn_mentions(study, mappings.texts_in(reply))
    return mentions.blanked(reply) | {"mapping": mappings.without(reply["mapping"], mappings.quoting(mentions))}
