"""Hand out images, and take back the ones that were abandoned."""

import random
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from annotations.compiled import Compiled
from annotations.database import batches, increment, insert_row, save_columns
from annotations.studies.models import EVERYONE, Assignment, Case, Member, Mode, Stage, Study, Timing
from annotations.studies.models.readings import FIRST_LOOK, READABLE
from annotations.studies.rounds import has_rounds, round_with_id
from annotations.studies.services import counts, later_rounds, picking, repeats, row_queries
from annotations.studies.services.revisions import locked_between_steps, locked_for_rater, take_turn_to_reserve

MOST_AT_ONCE = 10
MOST_HELD = 200
REPEAT_CHANCE = 0.3  # repeats that are due are mixed in among new images, so that nothing gives them away


def _held_by(member: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(READABLE, member=member, stage=Stage.RESERVED)


_held = Compiled(lambda member: _held_by(member).order_by("stage_at", "pk"))
_held_images = Compiled(
    lambda member: Case.objects.filter(pk__in=_held_by(member).values("image")).only(
        "is_training", "repeat_draw", "picture_count"
    )
)
_first_of = Compiled(lambda member, image: Assignment.objects.filter(FIRST_LOOK, member=member, image=image))


@dataclass(frozen=True)
class Batch:
    """`total` is an estimate where repeats or other raters' pace decide it. `repeats_from` is when to look in again."""

    assignments: list[Assignment]
    done: int
    total: int
    repeats_from: datetime | None = None
    put_away_until: datetime | None = None


def next_assignments(*, member: Member, count: int = 1, skip: Collection[int] = ()) -> Batch:
    """Up to `count` assignments to read, reserving more as needed. Asking again gives the same ones.

    `skip` names assignments that the rater has answered but whose readings have not arrived yet.
    """
    with locked_for_rater(member) as (study, member):
        repeats.put_away_older(study, member)
        if study.closed_at or not member.reads:
            return Batch([], member.done, member.done, put_away_until=member.put_away_until)
        held = _held(member.pk)
        images = {image.pk: image for image in _held_images(member.pk)} if held else {}
        for assignment in held:
            assignment.image = images[assignment.image_id]
        offered = [assignment for assignment in held if assignment.pk not in skip]
        if has_rounds(study):
            offered.sort(key=lambda each: round_with_id(study, each.round_id).timing != Timing.AT_ONCE)
        # An image that everyone reads cannot be overbooked, and the lock on a single one cannot deadlock.
        if count - len(offered) > (1 if study.mode == Mode.EVERYONE else 0):
            take_turn_to_reserve(study)
        shares = picking.equal_shares(study)
        while len(offered) < count and len(held) < MOST_HELD:
            new = _reserve_one(study, member, held, shares)
            if new is None and not offered and repeats.put_away_latest(study, member):
                new = _reserve_one(study, member, held, shares)
            if new is None:
                break
            held.append(new)
            offered.append(new)
            if len(offered) < count:
                shares = picking.equal_shares(study)
        exhausted = len(offered) < count and len(held) < MOST_HELD
        if has_rounds(study):
            return _with_later_rounds(study, member, offered, held, count, shares, exhausted)
    return _batch(study, member, offered[:count], held, shares, exhausted)


def _with_later_rounds(
    study: Study,
    member: Member,
    offered: list[Assignment],
    held: list[Assignment],
    count: int,
    shares: picking.Shares | None,
    exhausted: bool,
) -> Batch:
    """Nothing of a later round is revealed to a rater who still has a case to read for the first time."""
    ahead = later_rounds.Ahead(study, member)
    due = ahead.due() if exhausted and all(each.follows for each in offered) else []
    rng = _draws_for(study, member, held)
    steps = rng.sample(due, min(len(due), count - len(offered), MOST_HELD - len(held))) if due else []
    new = [later_rounds.hand_out(member, step.image_id, step.round) for step in steps]
    batch = _batch(study, member, offered[:count] + new, held + new, shares, exhausted)
    to_come = batch.total - member.done - len(held) - len(new)
    to_come -= picking.unread_training(study, member).count() if study.training_count else 0
    total = batch.total + ahead.expected(to_come) - len(new)
    return replace(
        batch, total=total, repeats_from=batch.repeats_from or (None if batch.assignments else ahead.next_session())
    )


def _draws_for(study: Study, member: Member, held: list[Assignment]) -> random.Random:
    """By name and not by id, so that a rater's order does not depend on what else the database has held."""
    return random.Random(f"{study.seed}:{member.name}:{member.done + len(held)}")


def _is_first_reading(assignment: Assignment) -> bool:
    return assignment.occasion == 0 and not assignment.follows and not assignment.image.is_training


def _reserve_one(
    study: Study, member: Member, held: list[Assignment], shares: picking.Shares | None
) -> Assignment | None:
    rng = _draws_for(study, member, held)
    if study.training_count and (training := picking.unread_training(study, member).order_by("number").first()):
        return _reserve(study, member, training)
    repeat = repeats.due(study, member)
    unread = study.readable_count - member.first_count - sum(map(_is_first_reading, held))
    prefers_new = unread > 0 and (repeat is None or rng.random() >= REPEAT_CHANCE)
    if prefers_new and (image := picking.pick_image(study, member, shares, rng)):
        return _reserve(study, member, image)
    if repeat is not None:
        # A new row, because an id from weeks ago would mark it as a repeat.
        repeat.delete()
        image = row_queries.image(repeat.image_id)[0]
        return Assignment.objects.create(member=member, image=image, round_id=repeat.round_id, occasion=repeat.occasion)
    return None


def _reserve(study: Study, member: Member, image: Case) -> Assignment:
    increment(Case, image.pk, "taken")
    lapsed = _first_of.first(member.pk, image.pk)
    assignment = lapsed or Assignment(member=member, round_id=later_rounds.round_of_first_look(study, member, image))
    assignment.image = image
    assignment.stage, assignment.stage_at = Stage.RESERVED, timezone.now()
    if lapsed:
        save_columns(assignment, "stage", "stage_at")
    else:
        insert_row(assignment)
    return assignment


def _batch(
    study: Study,
    member: Member,
    offered: list[Assignment],
    held: list[Assignment],
    shares: picking.Shares | None,
    exhausted: bool,
) -> Batch:
    repeats_from = None if offered else repeats.all_due_at(study, member)
    total = member.done + len(held)
    repeats_may_come = study.repeat_percent and (held or repeats_from)
    if not exhausted or repeats_may_come:
        target = picking.pool_size(study, member) if shares is None else shares.quota
        firsts = max(target, member.first_count + sum(map(_is_first_reading, held)))
        training = sum(assignment.image.is_training for assignment in held if assignment.occasion == 0)
        if study.training_count:
            training += picking.unread_training(study, member).count()
        following = sum(assignment.follows for assignment in held)
        total = max(total, planned_total(study, member, firsts=firsts, training_left=training) + following)
    return Batch(offered, member.done, total, repeats_from, member.put_away_until)


def planned_total(study: Study, member: Member, *, firsts: int, training_left: int) -> int:
    """With as many repeats as the study's share leads one to expect. Their true number would tell which they are."""
    repeated = repeats.expected(study, firsts) if study.repeat_percent else member.repeat_count
    return firsts + repeated + member.other_count - member.repeat_count + training_left


def reservations(study: Study) -> QuerySet[Assignment]:
    return Assignment.objects.filter(FIRST_LOOK, member__study=study, stage=Stage.RESERVED)


def release(reserved: QuerySet[Assignment]) -> None:
    """Return reservations to the pool. Call under the study's lock."""
    for batch in batches(list(reserved.values_list("pk", "image")), 500):
        Assignment.objects.filter(pk__in=[pk for pk, _ in batch]).update(stage=Stage.LAPSED, stage_at=timezone.now())
        counts.count_places(Case.objects.filter(pk__in=[image for _, image in batch]))


def release_abandoned() -> None:
    """An image that everyone reads keeps no one waiting, so its reservation never lapses."""
    for study in Study.objects.exclude(mode=Mode.EVERYONE).filter(closed_at=None):
        ahead = reservations(study).filter(stage_at__gt=timezone.now() + timedelta(minutes=1))
        if ahead.exists():  # the clock has been set back
            with locked_between_steps(study.pk):
                ahead.update(stage_at=timezone.now())
        overdue = Q(stage_at__lt=timezone.now() - timedelta(minutes=study.reservation_minutes))
        abandoned = reservations(study).filter(
            overdue | Q(member__user__is_active=False), image__wanted__lt=EVERYONE, image__is_training=False
        )
        if abandoned.exists():
            with locked_between_steps(study.pk):
                release(abandoned)


def set_readings_wanted(*, study: Study, wanted: Mapping[int, int]) -> None:
    """Steer an adaptive study: how many readings each of these images, by id, should have in all."""
    by_count = defaultdict(list)
    for image_id, count in wanted.items():
        by_count[count].append(image_id)
    with locked_between_steps(study.pk) as fresh:
        if fresh.mode != Mode.ADAPTIVE:
            return
        steered = Case.objects.filter(study=fresh, wanted__lt=EVERYONE)
        for count, image_ids in by_count.items():
            for batch in batches(image_ids, 5000):
                steered.filter(pk__in=batch).update(wanted=count)
