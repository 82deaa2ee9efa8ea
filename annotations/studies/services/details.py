"""Metadata and reference results. Either may be uploaded before its image."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.database import batches, insert_rows
from annotations.studies.erasure.names import withdrawn_names, withdrawn_patients
from annotations.studies.models import (
    Case,
    DetailChange,
    Import,
    PendingDetails,
    PrivateFields,
    Reference,
    Study,
)
from annotations.studies.models.cases import MAX_NAME_LENGTH, METADATA_FIELDS
from annotations.studies.services.revisions import changing
from concordance.errors import InputError

Kind = Literal["metadata", "reference"]
Values = Mapping[str, Any]  # levels by question key, or metadata by field
Details = Mapping[str, Values]  # by image name

KINDS: tuple[Kind, ...] = ("metadata", "reference")
PRIVATE = "field:"  # before a private field's name, among an image's metadata
BATCH = 2000


@dataclass
class Place:
    """Where one name's values are kept: on its image, in a row that waits for the image, or nowhere yet."""

    name: str
    values: Values
    image: int | None = None
    waiting: int | None = None


def check_lengths(texts: Collection[Any], limit: int = MAX_NAME_LENGTH) -> None:
    for text in texts:
        if isinstance(text, str) and (len(text) > limit or "\0" in text):
            raise InputError(
                _('"%(start)s…" is not text of at most %(limit)d characters.') % {"start": text[:30], "limit": limit}
            )


def merged(known: Values, told: Values) -> dict[str, Any]:
    """None takes a value back."""
    return {key: value for key, value in {**known, **told}.items() if value is not None}


def places(study: Study, kind: Kind, names: Iterable[str]) -> list[Place]:
    """In the order of `names`."""
    found = []
    for batch in batches(names, BATCH):
        known = _on_images(kind, Case.objects.present().filter(study=study, name__in=batch))
        if missing := [name for name in batch if name not in known]:
            rows = PendingDetails.objects.filter(study=study, name__in=missing).values_list("pk", "name", kind)
            known |= {name: Place(name, merged({}, values), waiting=pk) for pk, name, values in rows}
        found += [known.get(name) or Place(name, {}) for name in batch]
    return found


def _on_images(kind: Kind, images: QuerySet[Case]) -> dict[str, Place]:
    rows = list(images.values_list("pk", "name", *METADATA_FIELDS))
    ids = [row[0] for row in rows]
    if kind == "reference":
        answers = dict(Reference.objects.filter(image__in=ids, is_current=True).values_list("image", "answers"))
        return {name: Place(name, answers.get(pk, {}), pk) for pk, name, *_columns in rows}
    private = dict(PrivateFields.objects.filter(image__in=ids).values_list("image", "values"))
    found = {}
    for pk, name, *columns in rows:
        values = {
            field: value for field, value in zip(METADATA_FIELDS, columns, strict=True) if value not in ("", None)
        }
        found[name] = Place(name, values | {PRIVATE + key: text for key, text in private.get(pk, {}).items()}, pk)
    return found


def not_withdrawn(study: Study, found: Sequence[Place], rows: Details) -> list[Place]:
    """Less the rows without an image that are a withdrawn image's, or a withdrawn patient's."""
    unmatched = {place.name: rows[place.name].get("patient") for place in found if place.image is None}
    names = withdrawn_names(study, unmatched)
    patients = withdrawn_patients(study, {patient for patient in unmatched.values() if patient})
    return [place for place in found if place.name not in names and unmatched.get(place.name) not in patients]


def set_references(*, study: Study, references: Details, actor: User | None) -> None:
    """Levels by question key, by image name."""
    set_details(study=study, kind="reference", rows=references, actor=actor)


def set_details(*, study: Study, kind: Kind, rows: Details, actor: User | None) -> None:
    """None takes a value back. Undoing an import leaves these as they are."""
    check_lengths(rows.keys())
    with changing(study, actor, f"{kind}.set", rows=len(rows)) as fresh:
        found = not_withdrawn(fresh, places(fresh, kind, rows), rows)
        store(fresh, kind, found, rows, actor)
        for place, changes in zip(found, changes_at(kind, found), strict=True):
            for change in changes:
                if typed := change.after.keys() & rows[place.name].keys():
                    change.after = {key: level for key, level in change.after.items() if key not in typed}
                    change.before = {key: level for key, level in change.before.items() if key not in typed}
                    change.overruled = True
                    change.save(update_fields=["before", "after", "overruled"])


def store(study: Study, kind: Kind, found: Sequence[Place], rows: Details, actor: User | None) -> None:
    """Lay `rows` over what is known. Call under the study's lock. A place that was nowhere gains its `waiting`."""
    for batch in batches(found, BATCH):
        on_images, waiting = {}, {}
        for place in batch:
            values = merged(place.values, rows[place.name])
            if place.image is None:
                waiting[place.name] = values
            elif values != place.values:
                on_images[place.image] = values
        if kind == "reference":
            _write_references(on_images, actor)
        else:
            _write_metadata(on_images)
        ids = _write_waiting(study, kind, waiting)
        for place in batch:
            place.waiting = ids.get(place.name)


def _write_metadata(rows: Mapping[int, Values]) -> None:
    images, private = list(Case.objects.filter(pk__in=rows)), []
    for image in images:
        values = rows[image.pk]
        for field in METADATA_FIELDS:
            setattr(image, field, values.get(field, None if field == "age" else ""))
        if fields := {key.removeprefix(PRIVATE): text for key, text in values.items() if key.startswith(PRIVATE)}:
            private.append(PrivateFields(image=image, values=fields))
    # An upsert is one short statement, where bulk_update builds a CASE per cell.
    Case.objects.bulk_create(images, update_conflicts=True, unique_fields=["id"], update_fields=METADATA_FIELDS)
    PrivateFields.objects.filter(image__in=rows).delete()
    PrivateFields.objects.bulk_create(private)


def _write_references(rows: Mapping[int, Values], actor: User | None) -> None:
    Reference.objects.filter(image__in=rows, is_current=True).update(is_current=False)
    Reference.objects.bulk_create(Reference(image_id=pk, answers=values, author=actor) for pk, values in rows.items())


def _write_waiting(study: Study, kind: Kind, rows: Details) -> dict[str, int]:
    PendingDetails.objects.bulk_create(
        [PendingDetails(study=study, name=name, **{kind: values}) for name, values in rows.items()],
        update_conflicts=True,
        unique_fields=["study", "name"],
        update_fields=[kind],
    )
    return dict(PendingDetails.objects.filter(study=study, name__in=rows).values_list("name", "pk"))


def changes_at(kind: Kind, found: Sequence[Place]) -> list[list[DetailChange]]:
    """For each place, what standing imports have said of it, earliest first."""
    chains: dict[tuple[int | None, int | None], list[DetailChange]] = {}
    for batch in batches(found, BATCH):
        images, waiting = [p.image for p in batch if p.image], [p.waiting for p in batch if p.waiting]
        for change in DetailChange.objects.filter(Q(image__in=images) | Q(waiting__in=waiting), kind=kind).order_by(
            "pk"
        ):
            chains.setdefault((change.image_id, change.waiting_id), []).append(change)
    return [chains.get((place.image, place.waiting), []) for place in found]


def note_changes(record: Import, kind: Kind, found: Sequence[Place], rows: Details) -> None:
    """After `store`. A value that was only repeated is noted too, so that it outlasts an undo of its first import."""
    noted = (
        (place.image, place.waiting, json.dumps(_only(place.values, told)), json.dumps(told))
        for place in found
        if (told := rows[place.name])
    )
    insert_rows(DetailChange, ("image_id", "waiting_id", "before", "after"), noted, {"source": record, "kind": kind})


def _only(values: Values, keys: Collection[str]) -> dict[str, Any]:
    return {key: values[key] for key in keys if key in values}


def move_to_images(study: Study, matches: Mapping[str, str]) -> None:
    """`matches` gives the image that each waiting name has turned out to mean. Call under the study's lock."""
    for batch in batches(matches, BATCH):
        waiting = PendingDetails.objects.filter(study=study, name__in=batch)
        rows = list(waiting.order_by("pk"))
        for kind in KINDS if rows else ():
            origins = [Place(row.name, merged({}, getattr(row, kind)), waiting=row.pk) for row in rows]
            targets = places(study, kind, dict.fromkeys(matches[row.name] for row in rows))
            _move(study, kind, origins, targets, matches)
        waiting.delete()


def return_to_waiting(study: Study, image_ids: Collection[int]) -> None:
    """For images that are about to be deleted: what is known of them waits for them again. Call under the lock."""
    for batch in batches(image_ids, BATCH):
        for kind in KINDS:
            every = list(_on_images(kind, Case.objects.filter(pk__in=batch)).values())
            origins = [p for p, changes in zip(every, changes_at(kind, every), strict=True) if p.values or changes]
            targets = [Place(place.name, {}) for place in origins]
            _move(study, kind, origins, targets, {place.name: place.name for place in origins})
        Reference.objects.filter(image__in=batch).delete()


def _move(study: Study, kind: Kind, origins: list[Place], targets: list[Place], matches: Mapping[str, str]) -> None:
    """Copy values to their new places, with the imports' notes. The old notes go when the origins are deleted."""
    by_name = {place.name: place for place in targets}
    rows: dict[str, dict[str, Any]] = {place.name: {} for place in targets}
    moved = []
    for origin, changes in zip(origins, changes_at(kind, origins), strict=True):
        target = by_name[matches[origin.name]]
        covered = merged(target.values, rows[target.name])
        rows[target.name] |= origin.values
        for change in changes:
            change.before = _only(covered, change.after) | change.before
            moved.append((target, change))
    store(study, kind, targets, rows, None)
    columns = ("source_id", "image_id", "waiting_id", "before", "after", "overruled")
    notes = (
        (change.source_id, to.image, to.waiting, json.dumps(change.before), json.dumps(change.after), change.overruled)
        for to, change in moved
    )
    insert_rows(DetailChange, columns, notes, {"kind": kind})
