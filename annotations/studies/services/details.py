"""Metadata and reference results. Either may be uploaded before its image."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.database import batches
from annotations.studies.erasure.names import withdrawn_names, withdrawn_patients
from annotations.studies.models import PendingDetails, Reference, Study, StudyImage
from annotations.studies.models.images import MAX_NAME_LENGTH, METADATA_FIELDS
from annotations.studies.services.revisions import changing
from concordance.errors import InputError
from concordance.labels import UNANSWERED
from concordance.tables import read_label_set, read_metadata

Details = Mapping[str, Mapping[str, Any]]  # by image name
BATCH = 2000


@dataclass(frozen=True)
class DetailsReport:
    matched: int
    waiting: int
    withdrawn: int
    description: str = ""


def check_lengths(texts: Collection[Any], limit: int = MAX_NAME_LENGTH) -> None:
    for text in texts:
        if isinstance(text, str) and (len(text) > limit or "\0" in text):
            raise InputError(
                _('"%(start)s…" is not text of at most %(limit)d characters.') % {"start": text[:30], "limit": limit}
            )


def import_metadata(*, study: Study, data: bytes, actor: User | None) -> DetailsReport:
    """A blank cell leaves what is known."""
    table = read_metadata(data)
    rows = {
        name: {field: value for field in METADATA_FIELDS if (value := getattr(row, field)) not in ("", None)}
        for name, row in table.rows.items()
    }
    check_lengths([text for name, row in rows.items() for text in (name, *row.values())])
    with changing(study, actor, "metadata.imported", rows=len(rows)) as fresh:
        unmatched = _apply_metadata(fresh, rows)
        waiting = _not_withdrawn(fresh, unmatched)
        _keep_for_later(fresh, "metadata", waiting)
    return DetailsReport(len(rows) - len(unmatched), len(waiting), len(unmatched) - len(waiting), table.description)


def import_reference(*, study: Study, data: bytes, actor: User | None) -> DetailsReport:
    """A blank cell leaves what is known, and `?` takes a result back."""
    protocol = study.protocol
    table = read_label_set(data, protocol=protocol)
    found = table.label_set
    rows = {
        name: {
            q.key: q.levels[code] if code >= 0 else None
            for q, code in zip(found.protocol.questions, codes, strict=True)
            if code != UNANSWERED
        }
        for name, codes in zip(found.images, found.answers.tolist(), strict=True)
    }
    return replace(set_references(study=study, references=rows, actor=actor), description=table.description)


def set_references(*, study: Study, references: Details, actor: User | None) -> DetailsReport:
    """Levels by question key, by image name; None takes a result back."""
    check_lengths(references.keys())
    with changing(study, actor, "reference.set", rows=len(references)) as fresh:
        unmatched = _apply_references(fresh, references, actor)
        waiting = _not_withdrawn(fresh, unmatched)
        _keep_for_later(fresh, "reference", waiting)
    return DetailsReport(len(references) - len(unmatched), len(waiting), len(unmatched) - len(waiting))


def _not_withdrawn(study: Study, rows: Details) -> Details:
    names = withdrawn_names(study, rows)
    patients = withdrawn_patients(study, {row["patient"] for row in rows.values() if row.get("patient")})
    return {name: row for name, row in rows.items() if name not in names and row.get("patient") not in patients}


def apply_pending(study: Study, names: Collection[str]) -> None:
    """Call under the study's lock, when these images have just been created."""
    for batch in batches(names, BATCH):
        pending = PendingDetails.objects.filter(study=study, name__in=batch)
        if rows := list(pending):
            _apply_metadata(study, {row.name: row.metadata for row in rows if row.metadata})
            _apply_references(study, {row.name: row.reference for row in rows if row.reference}, None)
            pending.delete()


def _apply_metadata(study: Study, rows: Details) -> Details:
    waiting = dict(rows)
    for batch in batches(rows, BATCH):
        images = list(StudyImage.objects.present().filter(study=study, name__in=batch))
        for image in images:
            for field, value in waiting.pop(image.name).items():
                setattr(image, field, value)
        # An upsert is one short statement, where bulk_update builds a CASE per cell.
        StudyImage.objects.bulk_create(
            images, update_conflicts=True, unique_fields=["id"], update_fields=METADATA_FIELDS
        )
    return waiting


def _apply_references(study: Study, rows: Details, actor: User | None) -> Details:
    waiting = dict(rows)
    for batch in batches(rows, BATCH):
        ids = dict(StudyImage.objects.present().filter(study=study, name__in=batch).values_list("name", "pk"))
        current = Reference.objects.filter(is_current=True)
        known = dict(current.filter(image__in=ids.values()).values_list("image", "answers"))
        changed = []
        for name, image_id in ids.items():
            merged = {**known.get(image_id, {}), **waiting.pop(name)}
            answers = {key: level for key, level in merged.items() if level is not None}
            if answers != known.get(image_id, {}):
                changed.append(Reference(image_id=image_id, answers=answers, author=actor))
        current.filter(image__in=[reference.image_id for reference in changed]).update(is_current=False)
        Reference.objects.bulk_create(changed)
    return waiting


def _keep_for_later(study: Study, field: str, rows: Details) -> None:
    for batch in batches(rows, BATCH):
        known = dict(PendingDetails.objects.filter(study=study, name__in=batch).values_list("name", field))
        PendingDetails.objects.bulk_create(
            [
                PendingDetails(study=study, name=name, **{field: {**known.get(name, {}), **rows[name]}})
                for name in batch
            ],
            update_conflicts=True,
            unique_fields=["study", "name"],
            update_fields=[field],
        )
