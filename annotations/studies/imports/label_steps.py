"""The steps that store a table of labels. Raters may read between them, so each leaves the counters right."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import Max

from annotations.database import batches, insert_rows, refresh_planner
from annotations.studies.codewords import Packed
from annotations.studies.imports.steps import Step, action, step
from annotations.studies.models import Assignment, Case, Import, Member, Reading, Stage, Study
from annotations.studies.rounds import rounds_of
from annotations.studies.services import counts, pending_details, repeats
from annotations.studies.services.attaching import new_row

RATERS_A_STEP = 200
WAITING_A_STEP = 200
ROWS_A_STEP = 1000
STEPS_BEFORE_PLANNING = (2, 20, 200)  # as the tables grow tenfold
CONTENT = (*Packed._fields, "comment")

Slot = tuple[int, int, int, int]  # rater, image, occasion and round; by place until they are stored
Row = tuple[Packed, str]  # answers, comment


def for_new_raters(names: Sequence[str]) -> Iterator[Step]:
    return (step(add_raters, batch) for batch in batches(names, RATERS_A_STEP))


def for_new_images(study: Study, names: Sequence[str]) -> Iterator[Step]:
    yield from (step(add_placeholders, batch) for batch in batches(names, ROWS_A_STEP))
    if len(names) > ROWS_A_STEP:
        yield step(plan_afresh)
    # Only once all are there is it known which image a waiting name can mean.
    for alike in batches(pending_details.candidates(study, names).items(), WAITING_A_STEP):
        yield step(apply_waiting_details, dict(alike))


def for_corrections(corrected: Mapping[int, Row]) -> Iterator[Step]:
    rows = ((assignment, *packed, comment) for assignment, (packed, comment) in corrected.items())
    return (step(correct_readings, batch) for batch in batches(rows, ROWS_A_STEP))


def for_additions(added: Mapping[Slot, Row], raters: Sequence[str], images: Sequence[str]) -> Iterator[Step]:
    """Image by image, so that a step has few to count. A repeat comes after its first reading."""
    made = 0
    for place, slots in groupby(sorted(added, key=itemgetter(3, 1, 0, 2)), key=itemgetter(3)):
        for batch in batches(slots, ROWS_A_STEP):
            rows = [(raters[each[0]], images[each[1]], each[2], *added[each][0], added[each][1]) for each in batch]
            yield step(add_readings, place, rows)
            if (made := made + 1) in STEPS_BEFORE_PLANNING:
                yield step(plan_afresh)


@action
def add_raters(study: Study, record: Import, names: list[str]) -> None:
    """A name in a table gives nobody access: a new rater has no login, and a member gains no role."""
    Member.objects.bulk_create(Member(study=study, name=name, is_rater=True, source=record) for name in names)


@action
def add_placeholders(study: Study, record: Import, names: list[str]) -> None:
    """Images that have no file yet."""
    rows = [new_row(study, name) for name in names]
    insert_rows(Case, list(rows[0]), (list(row.values()) for row in rows), {"study": study, "source": record})
    study.save(update_fields=["last_number"])


@action
def apply_waiting_details(study: Study, record: Import, candidates: dict[str, list[str]]) -> None:
    pending_details.apply_pending(study, candidates, among=set().union(*candidates.values()))


@action
def plan_afresh(study: Study, record: Import) -> None:
    refresh_planner(Member, Case, Assignment, Reading)


@action
def correct_readings(study: Study, record: Import, rows: list[list[Any]]) -> None:
    _revise({assignment: content for assignment, *content in rows}, record)


@action
def add_readings(study: Study, record: Import, round_place: int, rows: list[list[Any]]) -> None:
    """Each row has a rater's and an image's name, an occasion, and `CONTENT`."""
    its_round = rounds_of(study)[round_place]
    members = dict(study.members.filter(name__in={row[0] for row in rows}).values_list("name", "pk"))
    image_ids = dict(study.images.filter(name__in={row[1] for row in rows}).values_list("name", "pk"))
    added = {(members[rater], image_ids[image], occasion): content for rater, image, occasion, *content in rows}
    on_images = Assignment.objects.filter(image__in=image_ids.values(), round=its_round.pk)
    if len(members) * len(image_ids) <= 4 * len(rows):  # or else looking up each pair costs more than it saves
        on_images = on_images.filter(member__in=members.values())
    found = on_images.values_list("member", "image", "occasion", "pk", "stage")

    before = {row[:3]: row[3:] for row in found.all()}
    read_meanwhile = [slot for slot, (_pk, stage) in before.items() if slot in added and stage == Stage.DONE]
    _revise({before[slot][0]: added.pop(slot) for slot in read_meanwhile}, record)
    on_images.filter(pk__in=[before[slot][0] for slot in added if slot in before]).update(stage=Stage.DONE)
    is_later = its_round.number > 1
    shared = {"round_id": its_round.pk, "stage": Stage.DONE, "follows": is_later}
    insert_rows(Assignment, ("member_id", "image_id", "occasion"), sorted(added.keys() - before.keys()), shared)
    readings = sorted((row[3], *added[row[:3]]) for row in found.all() if row[:3] in added)
    origin = {"imported": True, "source": record, "blind": False if is_later else None}
    insert_rows(Reading, ("assignment_id", *CONTENT), readings, origin)

    counts.add_unflagged(Assignment.objects.filter(pk__in=[row[0] for row in readings]))
    counts.count_places(Case.objects.filter(pk__in=image_ids.values()))
    if study.repeat_percent:
        repeats.plan_all(study, image_ids.values())


def _revise(revised: dict[int, list[Any]], record: Import) -> None:
    """What a rater has answered here since the table was compared stands, and the table's is kept behind it."""
    if not revised:
        return
    earlier = Reading.objects.filter(assignment__in=revised)
    latest = dict(earlier.values_list("assignment").annotate(Max("revision")))
    current = list(earlier.filter(is_current=True).values_list("assignment", "imported", "drawing", "blind"))
    earlier.filter(assignment__in=[pk for pk, imported, *_kept in current if imported]).update(
        is_current=False, is_counted=False
    )
    columns = ("assignment_id", "revision", *CONTENT, "drawing_id", "blind", "is_current", "is_counted", "stale")
    rows = (
        (pk, latest[pk] + 1, *revised[pk], *(kept if applies else (None, None)), applies, applies, not applies)
        for pk, applies, *kept in current
    )
    insert_rows(Reading, columns, rows, {"imported": True, "source": record})
