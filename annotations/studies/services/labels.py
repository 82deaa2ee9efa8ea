"""Import a table of existing labels, all or nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

from django.db.models import Max
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.database import batches, insert_rows, refresh_planner
from annotations.errors import Conflict
from annotations.studies import codewords
from annotations.studies.erasure.names import withdrawn_names
from annotations.studies.models import Assignment, Member, Reading, Stage, Study, StudyImage
from annotations.studies.services import counts, details, images, repeats
from annotations.studies.services.revisions import changing
from concordance.labels import UNANSWERED
from concordance.tables import LabelTable, read_labels

BULK_ROWS = 2000

Slot = tuple[int, int, int]  # member id, image id, occasion
Row = tuple[codewords.Packed, str]  # answers, comment


@dataclass(frozen=True)
class LabelsReport:
    added: int
    corrected: int
    unchanged: int
    withdrawn: int
    new_images: int
    new_raters: list[str]
    description: str


def import_labels(
    *,
    study: Study,
    data: bytes,
    actor: User | None,
    question: str | None = None,
    with_repeats: bool = False,
    confirm: Callable[[], None] = lambda: None,
) -> LabelsReport:
    """Safe to repeat. A table may add to or correct imported readings, but never one that a rater made here."""
    protocol = study.protocol
    table = read_labels(data, protocol=protocol, question=question, repeats=with_repeats)
    labels = table.labels
    details.check_lengths(labels.images)
    details.check_lengths(labels.raters, limit=150)
    pack = cache(partial(codewords.pack, protocol))
    comments = table.comments or [""] * len(labels.image)
    rows = [(pack(tuple(codes)), comment) for codes, comment in zip(labels.answers.tolist(), comments, strict=True)]

    with changing(study, actor, "labels.imported", readings=len(rows)) as fresh:
        if fresh.closed_at:
            raise Conflict(_("The study is closed. Reopen it to import labels."))
        if fresh.unblinded_at:
            raise Conflict(_("The study is unblinded, so its statistics take no more readings."))
        if fresh.protocol != protocol:
            raise Conflict(_("The questions changed during the import. Try again."))
        member_ids, new_raters = _members(fresh, labels.raters)
        image_ids, new_images = _images(fresh, labels.images)
        occasions = labels.occasion + (table.first_occasion or 1) - 1  # a later session may come in its own table
        slots = zip(labels.rater.tolist(), labels.image.tolist(), occasions.tolist(), strict=True)
        incoming = {
            (member_ids[rater], image_ids[image], occasion): row
            for (rater, image, occasion), row in zip(slots, rows, strict=True)
            if image in image_ids
        }
        withdrawn = len(rows) - len(incoming)
        corrected = _merge_with_existing(fresh, incoming, _doubt_about(table))
        _add(member_ids, incoming)
        if len(incoming) >= BULK_ROWS:
            refresh_planner(Member, StudyImage, Assignment, Reading)
        counts.count_places(StudyImage.objects.filter(study=fresh))
        counts.count_readings(fresh)
        if fresh.repeat_percent:
            repeats.plan_all(fresh)
        confirm()
    unchanged = len(rows) - len(incoming) - corrected - withdrawn
    return LabelsReport(len(incoming), corrected, unchanged, withdrawn, new_images, new_raters, table.description)


def _members(study: Study, names: tuple[str, ...]) -> tuple[list[int], list[str]]:
    """A name in a table gives nobody access: a new rater has no login, and a member gains no role."""
    known = set(study.members.values_list("name", flat=True))
    new = [name for name in names if name not in known]
    Member.objects.bulk_create([Member(study=study, name=name, is_rater=True) for name in new], batch_size=500)
    ids = dict(study.members.values_list("name", "pk"))
    return [ids[name] for name in names], new


def _images(study: Study, names: tuple[str, ...]) -> tuple[dict[int, int], int]:
    """Ids by position in `names`, less those whose consent was withdrawn; and how many are new."""
    rows = StudyImage.objects.filter(study=study)
    passed_over = withdrawn_names(study, names).union(rows.values_list("name", flat=True))
    new = [name for name in names if name not in passed_over]
    images.add_placeholders(study, new)
    ids = dict(rows.values_list("name", "pk"))
    return {position: ids[name] for position, name in enumerate(names) if name in ids}, len(new)


def _doubt_about(table: LabelTable) -> str:
    """Why a row that differs from a stored reading may be another reading, not a correction."""
    if not table.images_named:
        return _("The table does not name its images. Add a column called image.")
    if table.first_occasion is None:
        return _("Its occasions cannot be matched with those stored. Number them 1, 2 and so on.")
    return ""


def _merge_with_existing(study: Study, incoming: dict[Slot, Row], doubt: str) -> int:
    """Takes out of `incoming` the rows that already have a reading, and revises those that differ."""
    protocol = study.protocol
    current = Reading.objects.filter(assignment__member__study=study, is_current=True)
    slot_fields = ("assignment__member", "assignment__image", "assignment__occasion")
    existing = current.values_list(*slot_fields, "assignment", "imported", "comment", *codewords.Packed._fields)
    revised = {}
    for member, image, occasion, assignment, imported, old_comment, *old in existing.iterator(chunk_size=10_000):
        old_packed = codewords.Packed(*old)
        packed, comment = incoming.pop((member, image, occasion), (old_packed, ""))
        if packed == old_packed and comment in ("", old_comment):
            continue
        pairs = list(zip(codewords.unpack(protocol, packed), codewords.unpack(protocol, old_packed), strict=True))
        if doubt and any(now != before and UNANSWERED not in (now, before) for now, before in pairs):
            raise Conflict(_("This table would change answers that are already stored. %s") % doubt)
        merged = codewords.pack(protocol, [before if now == UNANSWERED else now for now, before in pairs])
        if merged == old_packed and (not imported or comment in ("", old_comment)):
            continue
        if not imported:
            names = {"rater": Member.objects.get(pk=member), "image": StudyImage.objects.get(pk=image)}
            raise Conflict(
                _("%(rater)s read %(image)s here and answered differently. A table cannot change that.") % names
            )
        revised[assignment] = (*merged, comment or old_comment)
    for batch in batches(revised, 2000):
        earlier = Reading.objects.filter(assignment__in=batch)
        earlier.update(is_current=False, is_counted=False)
        latest = list(earlier.values_list("assignment").annotate(Max("revision")))
        columns = ("assignment_id", "revision", *codewords.Packed._fields, "comment")
        insert_rows(Reading, columns, ((pk, revision + 1, *revised[pk]) for pk, revision in latest), {"imported": True})
    return len(revised)


def _add(member_ids: list[int], incoming: dict[Slot, Row]) -> None:
    def assignment_ids() -> dict[Slot, int]:
        rows = Assignment.objects.filter(member__in=member_ids).values_list("member", "image", "occasion", "pk")
        return {(member, image, occasion): pk for member, image, occasion, pk in rows}

    before = assignment_ids()
    for batch in batches((before[slot] for slot in incoming if slot in before), 2000):
        Assignment.objects.filter(pk__in=batch).update(stage=Stage.DONE)
    new_slots = sorted(slot for slot in incoming if slot not in before)
    insert_rows(Assignment, ("member_id", "image_id", "occasion"), new_slots, {"stage": Stage.DONE})
    ids = assignment_ids()
    readings = sorted((ids[slot], *packed, comment) for slot, (packed, comment) in incoming.items())
    insert_rows(Reading, ("assignment_id", *codewords.Packed._fields, "comment"), readings, {"imported": True})
