"""What erasing an image does to drafts, to the records of imports, and to their jobs."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from django.db.models import Q

from annotations.jobs.models import Job
from annotations.studies.erasure import names
from annotations.studies.erasure.mentions import Mentions, is_distinctive
from annotations.studies.erasure.registry import Erasure, deletes_files, erases
from annotations.studies.imports import direct_import, drafts, mappings
from annotations.studies.imports.purposes import purposes
from annotations.studies.models import DetailChange, Draft, Import, PendingDetails, PrivateFields, Study
from concordance.tables import image_key
from concordance.tables.image_names import folded_file_name

QUOTING_THE_TABLE = ("plan", "questions", "mapping")  # of a job's result


@erases(Draft)
def delete_drafts(erasure: Erasure) -> None:
    """In every study: nobody knows whose rows a file holds."""
    Draft.objects.all().delete()


@deletes_files
def delete_draft_files(digests: Collection[str]) -> None:
    Draft.objects.all().delete()  # a patient may withdraw pictures that no study holds yet
    drafts.delete_spent_drafts()


@erases(PrivateFields)
def delete_private_fields(erasure: Erasure) -> None:
    PrivateFields.objects.filter(image__in=erasure.image_ids).delete()
    erasure.mentions.blank(PrivateFields.objects.filter(image__study=erasure.study), "values")
    for row in PendingDetails.objects.filter(study=erasure.study).exclude(metadata={}).iterator():
        if (left := _without_mentions(row.metadata, erasure, keep=("lesion", "patient"))) != row.metadata:
            PendingDetails.objects.filter(pk=row.pk).update(metadata=left)


@erases(DetailChange)
def clear_detail_changes(erasure: Erasure) -> None:
    """Another image may once have been given this patient by mistake, and an undo would bring that back."""
    DetailChange.objects.filter(image__in=erasure.image_ids).delete()
    changes = DetailChange.objects.filter(source__study=erasure.study, kind="metadata")
    for pk, *told in list(changes.values_list("pk", "before", "after")):
        before, after = left = [_without_mentions(values, erasure) for values in told]
        if left != told:
            DetailChange.objects.filter(pk=pk).update(before=before, after=after)


def _without_mentions(values: Mapping[str, Any], erasure: Erasure, keep: Collection[str] = ()) -> dict[str, Any]:
    """A blanked lesion or patient would join images that have nothing in common, so it is taken back instead."""
    left = {key: value if key in keep else erasure.mentions.blanked(value) for key, value in values.items()}
    for key in {"lesion", "patient"}.intersection(values).difference(keep):
        if left[key] != values[key] or (key == "patient" and values[key] in erasure.patients):
            left[key] = None
    return left


@erases(Import)
def clear_records(erasure: Erasure) -> None:
    is_erased = _naming(erasure)
    for record in erasure.study.imports.all():
        # What a table called the image must stay passed over, once the mapping no longer says what it means.
        matched = record.chosen.get("images", {}).items()
        if spellings := {image_key(written) for written, name in matched if name in erasure.names}:
            names.remember(erasure.study, images=spellings, patients=())
        record.mapping, record.chosen = (mappings.without(each, is_erased) for each in (record.mapping, record.chosen))
        record.save(update_fields=["mapping", "chosen"])
    erasure.mentions.blank(erasure.study.imports.all(), "file_name", "report", "undo_report")

    kinds = Q(kind__in=map(direct_import.job_kind_of, purposes)) | Q(kind=drafts.IMPORT_JOB)
    for job in Job.objects.filter(kinds, subject=erasure.study.subject):
        params = job.params | {
            key: erasure.mentions.blanked(job.params[key]) for key in ("file_name", "name") if key in job.params
        }
        if params.get("mapping"):
            params["mapping"] = mappings.without(params["mapping"], is_erased)
        result = job.result and {key: value for key, value in job.result.items() if key not in QUOTING_THE_TABLE}
        Job.objects.filter(pk=job.pk).update(params=params, result=result)


def forget_names(study: Study, deleted: Collection[str]) -> None:
    """Once an image is deleted, no withdrawal could find its names in the records."""
    mentions = Mentions(deleted, spare_words=True)
    for record in study.imports.all():
        record.mapping, record.chosen = (
            mappings.without(each, mappings.quoting(mentions)) for each in (record.mapping, record.chosen)
        )
        record.save(update_fields=["mapping", "chosen"])
    mentions.blank(study.imports.all(), "file_name", "report")


def _naming(erasure: Erasure) -> Callable[[str], bool]:
    """In any spelling. A name such as `1` or `nevus` names nobody, and stays because it is also an answer."""
    quotes = mappings.quoting(erasure.mentions)
    vocabulary = erasure.study.protocol_json.casefold()
    file_names = {
        name for name in map(folded_file_name, erasure.names) if is_distinctive(name) and name not in vocabulary
    }
    return lambda text: quotes(text) or folded_file_name(text) in file_names
