"""Short ways to import and undo, and what a study holds as plain values."""

from annotations.studies import codewords, imports
from annotations.studies.imports import undoing
from annotations.studies.models import Import, PendingDetails, Reading
from annotations.studies.services import details
from tests.factories import client_for, upload

S = "/api/v1/studies/bcc/"


def bring(study, purpose, table, mapping=None, **options):
    data = table.encode() if isinstance(table, str) else table
    return imports.import_table(
        study=study, purpose=purpose, data=data, actor=None, mapping=mapping, options=imports.Options(**options)
    )


def preview(study, purpose, table, mapping=None, **options):
    return imports.preview_table(
        study=study, purpose=purpose, data=table.encode(), mapping=mapping, options=imports.Options(**options)
    )


def undo(record, **options):
    return undoing.undo_import(record=Import.objects.get(pk=record.pk), actor=None, **options)


def send(purpose, content, user="manager", **fields):
    data = {"file": upload("table.csv", content), **fields}
    return client_for(user).post(f"{S}{purpose}/", data, format="multipart")


def answers(study):
    """Those that count, by image, rater and occasion."""
    counted = Reading.objects.filter(assignment__member__study=study, is_counted=True, is_current=True)
    return {
        (reading.assignment.image.name, reading.assignment.member.name, reading.assignment.occasion): (
            codewords.answer_mapping(study.protocol, codewords.unpack(study.protocol, reading.packed))
        )
        for reading in counted.select_related("assignment__image", "assignment__member")
    }


def known(study, kind):
    """Metadata or references by name, whether they are on an image or wait for one."""
    names = [*image_names(study), *PendingDetails.objects.filter(study=study).values_list("name", flat=True)]
    return {place.name: place.values for place in details.places(study, kind, names) if place.values}


def image_names(study):
    return set(study.images.values_list("name", flat=True))


def rater_names(study):
    return set(study.members.filter(is_rater=True).values_list("name", flat=True))
