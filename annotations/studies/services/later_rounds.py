"""Hand a case to its rater again, in the next round.

What is due is worked out from their readings each time, so imports, merges and undos need not plan for it. An
assignment of a later round exists only once it has been handed out, and from then on the reading before it is locked.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q, QuerySet, Value
from django.utils import timezone

from annotations.database import save_columns
from annotations.studies.models import Assignment, Case, Member, Round, Stage, Study, Timing
from annotations.studies.models.readings import FIRST_LOOK, READABLE
from annotations.studies.rounds import covered_by, is_counterbalanced, rounds_of
from annotations.studies.services import row_queries
from annotations.studies.services.counts import IS_FLAGGED

ONE_SESSION = timedelta(days=1)
IS_LOCKED = Exists(
    Assignment.objects.filter(member=OuterRef("member"), image=OuterRef("image"), follows=True, pk__gt=OuterRef("pk"))
)


def is_locked(assignment: Assignment) -> bool:
    return Assignment.objects.filter(IS_LOCKED, pk=assignment.pk).exists()


def _covered(each: Round, image_ids: Collection[int]) -> QuerySet[Case]:
    return Case.objects.filter(covered_by(each), pk__in=image_ids, is_training=False, excluded_reason="")


def _next_at_once(study: Study, its_round: Round) -> Round | None:
    following = rounds_of(study)[its_round.number : its_round.number + 1]
    return following[0] if following and following[0].timing == Timing.AT_ONCE else None


def followed_at_once(study: Study, its_round: Round, image_ids: Collection[int]) -> set[int]:
    """Those of these cases that come back as soon as they are answered in this round."""
    following = _next_at_once(study, its_round)
    return set(_covered(following, image_ids).values_list("pk", flat=True)) if following else set()


def follow_at_once(study: Study, its_round: Round, read: Assignment) -> Assignment | None:
    """Call under the rater's lock, with their reading stored. Asking again gives the same, until that is answered."""
    following = _next_at_once(study, its_round)
    if following is None or read.occasion or study.closed_at or not read.member.reads:
        return None
    if not _covered(following, [read.image_id]).exists() or _is_past(read, following):
        return None
    return hand_out(read.member, read.image_id, following)


def _is_past(read: Assignment, following: Round) -> bool:
    later = read.member.assignments.filter(image=read.image_id, round__gte=following.pk, occasion=0)
    return later.filter(Q(stage=Stage.DONE) | ~Q(round=following.pk)).exists()


def hand_out(member: Member, image_id: int, its_round: Round) -> Assignment:
    assignment, _is_new = Assignment.objects.update_or_create(
        member=member,
        image_id=image_id,
        round_id=its_round.pk,
        occasion=0,
        defaults={"follows": True, "stage": Stage.RESERVED},
    )
    assignment.image = row_queries.image(image_id)[0]
    return assignment


def round_of_first_look(study: Study, member: Member, image: Case) -> int:
    """Call in the turn to reserve. Raters join the two orders in turn, as they begin."""
    if not is_counterbalanced(study) or image.is_training:
        return study.first_round_id
    if member.starts_later is None:
        others = study.members.filter(is_rater=True, excluded_reason="")
        member.starts_later = others.filter(starts_later=True).count() < others.filter(starts_later=False).count()
        save_columns(member, "starts_later")
    second = rounds_of(study)[1]
    return second.pk if member.starts_later and _covered(second, [image.pk]).exists() else study.first_round_id


class _Had(NamedTuple):
    follows: bool
    stage: str
    stage_at: datetime
    flagged: bool
    covered: Sequence[bool]  # by round


@dataclass(frozen=True)
class Step:
    image_id: int
    round: Round
    due_at: datetime


class Ahead:
    """What one rater still has to read in later rounds, on the cases that they have had."""

    def __init__(self, study: Study, member: Member) -> None:
        self.study, self.member, self.rounds = study, member, rounds_of(study)
        self.steps: list[Step] = []
        self.left = 0
        own = member.assignments.filter(READABLE, occasion=0, image__is_training=False).exclude(stage=Stage.LAPSED)
        covers = {f"in_{each.number}": _as_column(covered_by(each, "image")) for each in self.rounds}
        rows = own.annotate(flagged=IS_FLAGGED, **covers).order_by("pk")
        had: dict[int, dict[int, _Had]] = {}
        for image, round_id, *rest in rows.values_list(
            "image", "round", "follows", "stage", "stage_at", "flagged", *covers
        ):
            had.setdefault(image, {})[round_id] = _Had._make([*rest[:4], rest[4:]])
        for image, by_round in had.items():
            self._plan(image, by_round)

    def _plan(self, image: int, by_round: dict[int, _Had]) -> None:
        order, second = list(self.rounds), by_round.get(self.rounds[1].pk)
        if self.rounds[1].counterbalanced and second and not second.follows:
            order[:2] = order[1], order[0]
        last = max(place for place, each in enumerate(order) if each.pk in by_round)
        _follows, stage, read_at, flagged, covered = by_round[order[last].pk]
        coming = [each for each in order[last + 1 :] if each.is_read_here and covered[each.number - 1]]
        if coming and not flagged:
            self.left += len(coming)
            if stage == Stage.DONE:
                washout = self.rounds[max(coming[0].number, 2) - 1].washout
                self.steps.append(Step(image, coming[0], read_at + washout))

    def due(self) -> list[Step]:
        """Those of one round only: the earliest that has any, unless it must wait for the round before."""
        now = timezone.now()
        due = [step for step in self.steps if step.due_at <= now]
        earliest = min((step.round.number for step in due), default=0)
        is_early = any(step.round.number < earliest for step in self.steps)
        if is_early and self.rounds[earliest - 1].timing == Timing.AFTERWARDS:
            return []
        return [step for step in due if step.round.number == earliest]

    def next_session(self) -> datetime | None:
        """When all that were read in the first day of those that wait are due."""
        waiting = sorted(step.due_at for step in self.steps if step.due_at > timezone.now())
        return max((at for at in waiting if at <= waiting[0] + ONE_SESSION), default=None)

    def last_due(self) -> datetime | None:
        return max((step.due_at for step in self.steps), default=None)

    @cached_property
    def _shares(self) -> float:
        """How many later readings a first look leads to, on average over the cases that they have not had."""
        theirs = self.member.assignments.filter(FIRST_LOOK, image=OuterRef("pk")).exclude(stage=Stage.LAPSED)
        unseen = Case.objects.filter(~Exists(theirs), study=self.study).readable()
        later: Sequence[Round] = [each for each in self.rounds[1:] if each.is_read_here]
        if not any(covered_by(each) for each in later):
            return len(later)
        return sum(unseen.filter(covered_by(each)).count() for each in later) / max(unseen.count(), 1)

    def expected(self, first_looks_to_come: int) -> int:
        """How many readings are still to be handed out."""
        return self.left + (round(first_looks_to_come * self._shares) if first_looks_to_come > 0 else 0)


def _as_column(condition: Q) -> ExpressionWrapper | Value:
    return ExpressionWrapper(condition, output_field=BooleanField()) if condition else Value(True)
