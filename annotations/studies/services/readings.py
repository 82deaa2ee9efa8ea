"""Store what a rater answered."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, F, OuterRef
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.database import increment, insert_row, save_columns
from annotations.errors import Conflict
from annotations.studies import codewords
from annotations.studies import marks as drawn
from annotations.studies.models import Assignment, Case, Drawing, Member, Reading, Stage, Study
from annotations.studies.rounds import has_rounds, round_with_id
from annotations.studies.services import later_rounds, repeats, row_queries
from annotations.studies.services.revisions import locked_for_rater, raise_revision
from concordance.errors import InputError
from concordance.protocol import Protocol
from concordance.regions.masks import Size


@dataclass(frozen=True)
class Receipt:
    """`reading` is the assignment's current one. `applied` is false when a newer correction stands instead.

    `then` is the same case in the next round, if that follows at once.
    """

    study: Study
    reading: Reading
    applied: bool
    is_as_sent: bool = True
    then: Assignment | None = None


def submit_reading(
    *,
    assignment: Assignment,
    answers: Mapping[str, Any],
    marks: Mapping[str, Any] | None = None,
    submission_id: str = "",
    corrects: int | None = None,
    flag: str = "",
    comment: str = "",
    seconds: float | None = None,
) -> Receipt:
    """Add a revision. Safe to repeat: the same `submission_id`, or the same content as now, stores nothing.

    `corrects` is the revision that the rater last saw, 0 for none. If a newer one stands, this one is kept but takes no
    effect. A flagged image needs no answers. Any that it has give no vote, and another rater takes its place.

    A mark answers that its feature is present. Without `marks`, a correction keeps those of features that still are.
    """
    rater = row_queries.member.first(assignment.member_id)
    if rater is None:
        raise Http404  # the study was deleted a moment ago
    with locked_for_rater(rater) as (study, member):
        protocol = study.protocol
        counts, sizes = drawn.parse_marks(protocol, marks) if marks else ({}, set())
        codes = codewords.parse_answers(protocol, {**dict.fromkeys(counts, 1), **answers}, complete=not flag)
        if denied := counts.keys() - drawn.present_among(protocol, codes, counts):
            raise InputError(_("%s is marked, but the answer is not that it is present.") % min(denied))
        packed = codewords.pack(protocol, codes, codewords.parse_remarks(protocol, answers, codes, complete=not flag))
        fresh = row_queries.assignment.first(assignment.pk)
        if fresh is None:
            raise Http404  # the image was erased or deleted a moment ago
        fresh.image, fresh.member = row_queries.image(fresh.image_id)[0], member
        earlier = list(fresh.readings.order_by("revision")) if fresh.stage == Stage.DONE else []
        current = next((reading for reading in earlier if reading.is_current), None)
        if counts:
            drawn.require_frame(sizes, drawn.frame_of(fresh.image))
        elif marks is None and current and current.drawing:
            counts, sizes = (
                drawn.present_among(protocol, codes, drawn.counts_of(protocol, current)),
                {current.drawing.size},
            )
        content = (packed, flag, comment, counts)
        unchanged = current is not None and content == _content(protocol, current)
        if current is not None:
            replayed = next((r for r in earlier if submission_id and r.submission_id == submission_id), None)
            if replayed is not None:
                return Receipt(study, current, not replayed.stale, unchanged, _then(study, fresh, current))
            if unchanged and current.imported:
                corrects = None  # it is stored as their own, which no undo of that import takes away
            elif unchanged and not submission_id:
                return Receipt(study, current, applied=True, then=_then(study, fresh, current))
            if has_rounds(study) and later_rounds.is_locked(fresh):
                raise Conflict(
                    _("This answer is locked, because you have since been given the case in the next round.")
                )
        is_first_of_own = all(each.imported for each in earlier)  # which stands over a table's
        stale = current is not None and corrects is not None and corrects < current.revision and not is_first_of_own
        if (
            current is not None
            and stale
            and content in (_content(protocol, each) for each in earlier if not each.imported)
        ):
            return Receipt(study, current, applied=unchanged, is_as_sent=unchanged)

        after_unblinding = study.unblinded_at is not None
        reading = Reading(
            assignment=fresh,
            revision=len(earlier) + 1,
            is_current=not stale,
            is_counted=not after_unblinding and not stale and study.closed_at is None,
            **packed._asdict(),
            drawing=_drawing(fresh, current, counts, sizes),
            flag=flag,
            comment=comment,
            submission_id=submission_id,
            seconds=current.seconds if current else seconds,
            correction_seconds=seconds if current else None,
            blind=not after_unblinding and member.first_look_at is None and _is_unaided_first_look(study, fresh),
            after_unblinding=after_unblinding,
            surplus=current.surplus if current else fresh.stage == Stage.LAPSED,
            stale=stale,
            viewer_tools=study.viewer_tools,
        )
        if current is not None and stale:
            reading.save()
            return Receipt(study, current, applied=False, is_as_sent=False)
        if current is None:
            _mark_done(fresh)
        else:
            fresh.readings.update(is_current=False, **({"is_counted": False} if reading.is_counted else {}))
        flag_change = bool(flag) - bool(current and current.flag)
        if flag_change:
            _count_flag(fresh, flag_change)
        if current is None or flag_change:
            repeats.plan_after(study, fresh, flagged=bool(flag))
        insert_row(reading)
        then = _then(study, fresh, reading)
        raise_revision(study, only_image=fresh.image.number)
        return Receipt(study, reading, applied=True, then=then)


def _is_unaided_first_look(study: Study, assignment: Assignment) -> bool:
    if assignment.round_id != study.first_round_id or assignment.follows:
        return False
    # An import, or its undoing, can put a later round before this one.
    later = assignment.member.assignments.filter(image=assignment.image_id, follows=True) if has_rounds(study) else None
    return later is None or not later.exists()


def _then(study: Study, assignment: Assignment, reading: Reading) -> Assignment | None:
    if reading.flag or not has_rounds(study):
        return None
    return later_rounds.follow_at_once(study, round_with_id(study, assignment.round_id), assignment)


def _content(protocol: Protocol, reading: Reading) -> tuple[object, ...]:
    return reading.packed, reading.flag, reading.comment, drawn.counts_of(protocol, reading)


def _drawing(assignment: Assignment, current: Reading | None, counts: drawn.Counts, sizes: set[Size]) -> Drawing | None:
    if not counts:
        return None
    if current and current.drawing and current.drawing.marks == counts:
        return current.drawing
    return drawn.store_drawing(assignment.image_id, min(sizes), counts)


def _mark_done(assignment: Assignment) -> None:
    image = assignment.image
    if assignment.stage == Stage.LAPSED and not assignment.follows and not assignment.member.excluded_reason:
        increment(Case, image.pk, "taken")
    assignment.stage, assignment.stage_at = Stage.DONE, timezone.now()
    save_columns(assignment, "stage", "stage_at")
    if not image.excluded_reason:
        is_first = assignment.occasion == 0 and not assignment.follows and not image.is_training
        increment(Member, assignment.member_id, "first_count" if is_first else "other_count")
        if assignment.occasion > 0 and not image.is_training:
            increment(Member, assignment.member_id, "repeat_count")


def _count_flag(assignment: Assignment, change: int) -> None:
    """A flag that comes (1) gives up the image's place, and one that goes (-1) takes it again."""
    image = assignment.image
    if assignment.occasion > 0 or assignment.follows:
        return
    if not assignment.member.excluded_reason:
        Case.objects.filter(pk=image.pk).update(taken=F("taken") - change)
    if not image.excluded_reason and not image.is_training:
        Member.objects.filter(pk=assignment.member_id).update(flagged_count=F("flagged_count") + change)


def count_late_readings(study: Study) -> None:
    """On reopening, what arrived while the study was closed counts after all. Call under the study's lock."""
    eligible = Reading.objects.filter(after_unblinding=False, stale=False)
    newer = eligible.filter(assignment=OuterRef("assignment"), revision__gt=OuterRef("revision"))
    late = eligible.filter(~Exists(newer), assignment__member__study=study, is_counted=False)
    Reading.objects.filter(assignment__in=late.values("assignment"), is_counted=True).update(is_counted=False)
    late.update(is_counted=True)
