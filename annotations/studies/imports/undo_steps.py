"""The steps that take an import out again. Raters may read between them, so each looks afresh at its own rows."""

from collections.abc import Collection, Iterator, Sequence

from django.db.models import Exists, OuterRef, QuerySet

from annotations.database import batches, delete_rows
from annotations.studies import marks
from annotations.studies.erasure.registry import discard_summaries
from annotations.studies.imports.steps import Step, action, step
from annotations.studies.imports.undo_details import DetailsUndo
from annotations.studies.imports.undo_readings import ReadingsUndo
from annotations.studies.models import Case, Drawing, Import, Reading, Study
from annotations.studies.removal import removing
from annotations.studies.services import counts, details, repeats, rounds, studies
from annotations.studies.services.details import Kind

ROWS_A_STEP = 1000
IMAGES_A_STEP = 150
RATERS_A_STEP = 5


def for_readings(assignments: Sequence[int]) -> Iterator[Step]:
    return (step(undo_readings, batch) for batch in batches(assignments, ROWS_A_STEP))


def for_details(kind: Kind, names: Sequence[str]) -> Iterator[Step]:
    return (step(undo_details, kind, batch) for batch in batches(names, IMAGES_A_STEP))


def for_raters(member_ids: Sequence[int]) -> Iterator[Step]:
    return (step(remove_raters, batch) for batch in batches(member_ids, RATERS_A_STEP))


def for_images(study: Study, image_ids: Sequence[int]) -> Iterator[Step]:
    """The last numbers are free again, so that a mistaken table does not leave the study numbered as a large one."""
    if not image_ids:
        return
    yield from (step(remove_images, batch) for batch in batches(image_ids, IMAGES_A_STEP))
    numbers = dict(study.images.values_list("pk", "number"))
    freed, last = {numbers[pk] for pk in image_ids}, study.last_number
    while last in freed:
        last -= 1
    yield step(free_numbers_after, last)


def for_counters(study: Study, leaving: Collection[int]) -> Iterator[Step]:
    staying = sorted(set(study.images.values_list("pk", flat=True)).difference(leaving))
    yield from (step(recount_images, batch) for batch in batches(staying, ROWS_A_STEP))
    members = study.members.values_list("pk", flat=True)
    yield from (step(recount_raters, batch) for batch in batches(members, RATERS_A_STEP))


@action
def undo_readings(study: Study, record: Import, assignments: list[int]) -> None:
    ReadingsUndo(record, among=assignments).apply()


@action
def undo_details(study: Study, record: Import, kind: Kind, names: list[str]) -> None:
    DetailsUndo(record, kind, names).apply(record.undone_by)


@action
def remove_raters(study: Study, record: Import, member_ids: list[int]) -> None:
    for member in study.members.filter(pk__in=member_ids):
        removing.remove_member(member)


@action
def remove_images(study: Study, record: Import, image_ids: list[int]) -> None:
    details.return_to_waiting(study, image_ids)
    _delete_unused_drawings(Drawing.objects.filter(image__in=image_ids))
    removing.remove_images(study, image_ids)


@action
def free_numbers_after(study: Study, record: Import, last: int) -> None:
    if not study.images.filter(number__gt=last).exists():
        study.last_number = last
        study.save(update_fields=["last_number"])


@action
def recount_images(study: Study, record: Import, image_ids: list[int]) -> None:
    _delete_unused_drawings(Drawing.objects.filter(image__in=image_ids))
    counts.count_places(Case.objects.filter(pk__in=image_ids))
    if study.repeat_percent:
        repeats.plan_all(study, image_ids)


@action
def recount_raters(study: Study, record: Import, member_ids: list[int]) -> None:
    counts.count_readings(study, member_ids)


@action
def restore_design(study: Study, record: Import, located: list[str]) -> None:
    rounds.remove_imported_rounds(study, record)
    if unmarked := set(located).intersection(marks.unmarked(study)):
        as_before = studies.with_located(study.protocol, unmarked, drawn=False)
        studies.set_protocol(study=study, protocol=as_before, actor=record.undone_by)
    discard_summaries(study)  # they name the raters, and the questions may now be edited


def _delete_unused_drawings(drawings: QuerySet[Drawing]) -> None:
    delete_rows(drawings.filter(~Exists(Reading.objects.filter(drawing=OuterRef("pk")))))
