"""Plan or import one table, all or nothing. Both take the same steps, and a plan stops before the last."""

import hashlib
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.database import consistent_read
from annotations.errors import Busy, Conflict
from annotations.studies.erasure.names import withdrawn_mentions, withdrawn_names
from annotations.studies.half_stored import require_whole
from annotations.studies.imports import mappings, steps
from annotations.studies.imports.mappings import Attempt
from annotations.studies.imports.plans import MOST_EXAMPLES, Match, Matches, Names, Plan
from annotations.studies.imports.purposes import Options, Purpose, purpose_of
from annotations.studies.imports.steps import Step
from annotations.studies.models import Import, Study
from annotations.studies.models.imports import FAILED, MAX_FILE_NAME_LENGTH
from annotations.studies.selectors import picture_status
from annotations.studies.services.revisions import raise_revision
from concordance.errors import InputError
from concordance.tables import image_key
from concordance.tables.mapping import TableMapping
from concordance.tables.preview import Proposal
from concordance.to_json import to_json

NO_OPTIONS = Options()


class PlanChanged(Conflict):
    def __init__(self) -> None:
        super().__init__(_("This import would no longer do what you saw, so nothing was stored. Check it again."))


@dataclass(frozen=True)
class Preview:
    """`plan` is None while the proposal has doubts or an error. `proposal.table` is not kept.

    `chosen` is the part of the mapping that a person gave, now or at the import whose id is `remembered`.
    `also_holds` is another purpose that a draft's file seems to serve.
    """

    proposal: Proposal[Any]
    chosen: TableMapping
    remembered: int | None = None
    plan: Plan | None = None
    report: dict[str, Any] = field(default_factory=dict)  # as the import would give it
    also_holds: str = ""


def preview_table(
    *, study: Study, purpose: str, data: bytes, mapping: Any = None, options: Options = NO_OPTIONS
) -> Preview:
    """Stores nothing and takes no lock. A fault of the file is the proposal's `error`."""
    kind, given = purpose_of(purpose), TableMapping.from_json(mapping)
    try:
        attempt = mappings.attempt(study, kind, data, mapping, options)
    except InputError as error:
        return Preview(Proposal(given, error=error), given)
    proposal, plan, report = attempt.proposal, None, {}
    if proposal.table is not None and not proposal.doubts:
        try:
            table = kind(study, proposal.table, options)
            with consistent_read():
                fresh = Study.objects.get(pk=study.pk)
                require_whole(fresh)
                plan = _compare(table, study, fresh)
                _note_pictures(plan, table, fresh)
        except Busy:
            raise
        except InputError as error:
            proposal.error = error
        else:
            plan.matched_raters, plan.matched_images = (
                _matches(proposal.raters, str),
                _matches(proposal.images, image_key),
            )
            plan.digest, report = _digest(table, fresh), _report(table, attempt)
    proposal.table = None
    return Preview(proposal, attempt.chosen, attempt.remembered.pk if attempt.remembered else None, plan, report)


def dry_run(*, study: Study, purpose: str, data: bytes, mapping: Any, options: Options) -> dict[str, Any]:
    """The reply that the import would give, with its plan. A table that cannot be read is refused as it would be."""
    preview = preview_table(study=study, purpose=purpose, data=data, mapping=mapping, options=options)
    if preview.plan is None:
        preview.proposal.require()
    used = preview.proposal.mapping.to_json()
    return preview.report | {"import_id": None, "mapping": used, "plan": to_json(preview.plan)}


def import_table(
    *,
    study: Study,
    purpose: str,
    data: bytes,
    actor: User | None,
    mapping: Any = None,
    options: Options = NO_OPTIONS,
    expected: str | None = None,
    draft: uuid.UUID | None = None,
    confirm: Callable[[], None] = lambda: None,
) -> Import:
    """Safe to repeat. `expected` is the digest of the plan that its author saw. `confirm` may refuse the commit."""
    record, has_steps = _commit(study, purpose, data, actor, mapping, options, expected, draft, confirm)
    if has_steps:  # by now the table is out of memory, so no step waits for the garbage collector to walk it
        steps.finish(study.pk)
    study.refresh_from_db()
    return once_stored(record)


def _commit(
    study: Study,
    purpose: str,
    data: bytes,
    actor: User | None,
    mapping: Any,
    options: Options,
    expected: str | None,
    draft: uuid.UUID | None,
    confirm: Callable[[], None],
) -> tuple[Import, bool]:
    kind = purpose_of(purpose)
    attempt = mappings.attempt(study, kind, data, mapping, options)
    table = kind(study, attempt.proposal.require(), options)

    def first_try(fresh: Study) -> Import | None:
        return fresh.imports.filter(draft=draft).first() if draft else None

    def prepare(fresh: Study) -> list[Step]:
        if first_try(fresh):
            return []
        if conflicts := _compare(table, study, fresh).conflicts:
            raise Conflict(conflicts[0])
        if expected is not None and expected != _digest(table, fresh):
            raise PlanChanged
        return list(table.steps(fresh))

    is_large = steps.are_needed_for(table.rows)
    with steps.prepared(study.pk, prepare, outside_lock=is_large) as (fresh, to_take):
        record = first_try(fresh)
        if record is None:
            record = Import.objects.create(study=fresh, purpose=purpose, author=actor, draft=draft)
            table.store(fresh, record)
            _describe(record, table, attempt, options.file_name)
            if is_large and to_take:
                steps.commit(fresh, record, to_take)
            else:
                steps.take_now(fresh, record, to_take)
                if kind.changes_results:
                    raise_revision(fresh)
            confirm()
    return record, is_large


def once_stored(record: Import) -> Import:
    if record.steps.exists():
        steps.await_import(record.study_id)
    if failed := Import.objects.filter(pk=record.pk, report__has_key=FAILED).first():
        if failed.undone_at is None:
            raise InputError(_("Only part of the table could be stored. Undo it. The server's log has the cause."))
        raise InputError(_("The table could not be stored, so it was taken out again. The server's log has the cause."))
    return record


def reply_for(record: Import) -> dict[str, Any]:
    return record.report | {"import_id": record.pk, "mapping": record.mapping}


def shown_name(file_name: str) -> str:
    return "".join(filter(str.isprintable, file_name))[:MAX_FILE_NAME_LENGTH]


def _compare(table: Purpose, study: Study, fresh: Study) -> Plan:
    if fresh.protocol != study.protocol:
        raise Conflict(_("The questions changed during the import. Try again."))
    return table.compare(fresh)


def _digest(table: Purpose, study: Study) -> str:
    return hashlib.sha256(ascii((table.key, study.protocol_json, table.changes())).encode()).hexdigest()


def _report(table: Purpose, attempt: Attempt) -> dict[str, Any]:
    earlier = attempt.remembered
    description = f"{table.description} {mappings.used_again(earlier)}" if earlier else table.description
    return table.report() | {"description": description, "remembered": earlier and earlier.pk}


def _describe(record: Import, table: Purpose, attempt: Attempt, file_name: str) -> None:
    """An old table may quote an image whose consent was withdrawn, and the record must not."""
    used, report = attempt.proposal.mapping.to_json(), _report(table, attempt)
    chosen = attempt.chosen.to_json()
    mentions = withdrawn_mentions(record.study, mappings.texts_in([file_name, used, chosen, report]))
    record.file_name, record.report = mentions.blanked([shown_name(file_name), report])
    record.mapping, record.chosen = (mappings.without(each, mappings.quoting(mentions)) for each in (used, chosen))
    record.signature = attempt.proposal.signature
    record.save()


def _note_pictures(plan: Plan, table: Purpose, study: Study) -> None:
    has_picture = picture_status(study)
    missing = [name for name in table.images if not has_picture.get(name)]
    withdrawn, named = withdrawn_names(study, missing), set(table.images)
    plan.without_picture = Names.of([name for name in missing if name not in withdrawn])
    plan.not_in_table = Names.of([name for name, has in has_picture.items() if has and name not in named])


def _matches(names: Mapping[str, str], key: Callable[[str], str]) -> Matches:
    pairs = [(written, name) for written, name in names.items() if name and key(written) != name]
    return Matches(len(pairs), [Match(*pair) for pair in pairs[:MOST_EXAMPLES]])
