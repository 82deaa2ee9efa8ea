"""How far each rater has come, and what holds a study up."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache

from django.db.models import Count, Q, QuerySet

from annotations.studies import selectors
from annotations.studies.models import Assignment, Member, Mode, Round, Stage, Study
from annotations.studies.models.readings import READABLE
from annotations.studies.rounds import covered_by, has_rounds
from annotations.studies.services import assignments, later_rounds, picking, repeats
from concordance.labels import is_anonymous
from concordance.tables import natural_key


@dataclass(frozen=True)
class Progress:
    """`done` is all that they submitted, counted or not. `total` is None where it depends on the other raters."""

    member: Member
    done: int
    total: int | None
    not_before: datetime | None = None  # when the last washout ends


def progress_of(study: Study, *, blind: Member | None = None) -> list[Progress]:
    """`blind` is the rater who will see this. Their own total then says nothing of which images come back."""
    shares = picking.equal_shares(study)
    pool_size = cache(lambda panel: picking.pool_size(study, next(each for each in raters if each.panel_id == panel)))
    readable = Assignment.objects.filter(READABLE)
    trained: dict[int, int] = {}
    unread_repeats: dict[int, int] = {}
    if study.training_count:
        trained = _by_member(readable, Q(image__study=study, image__is_training=True, stage=Stage.DONE, occasion=0))
    if study.repeat_percent:
        unread_repeats = _by_member(
            readable, Q(member__study=study, occasion__gt=0, stage__in=[Stage.WAITING, Stage.RESERVED])
        )

    def total_of(member: Member) -> int | None:
        if not member.reads or (member.user and not member.user.is_active):
            return member.done
        if study.mode != Mode.EVERYONE and shares is None:
            return None
        target = shares.quota if shares else pool_size(member.panel_id)
        firsts, training = max(target, member.first_count), study.training_count - trained.get(member.pk, 0)
        left = firsts - member.first_count + training + unread_repeats.get(member.pk, 0)
        if has_rounds(study):
            held = member.assignments.filter(READABLE, stage=Stage.RESERVED, occasion=0, image__is_training=False)
            following, first = held.filter(follows=True).count(), held.filter(follows=False).count()
            left += following + ahead[member].expected(firsts - member.first_count - first)
        if member == blind and study.repeat_percent and (left or repeats.all_due_at(study, member)):
            return max(member.done, assignments.planned_total(study, member, firsts=firsts, training_left=training))
        return member.done + left

    raters = sorted(
        selectors.raters_of(study).select_related("user", "panel"), key=lambda member: natural_key(member.name)
    )
    ahead = {member: later_rounds.Ahead(study, member) for member in raters if member.reads and has_rounds(study)}
    return [
        Progress(member, member.done, total_of(member), ahead[member].last_due() if member in ahead else None)
        for member in raters
        if not is_anonymous(member.name)
    ]


def _by_member(found: QuerySet[Assignment], condition: Q) -> dict[int, int]:
    return dict(found.filter(condition).values_list("member").annotate(Count("pk")))


@dataclass(frozen=True)
class Shortage:
    """`images` cannot get the readings asked for from the `raters` who can read."""

    images: int
    raters: int


def shortage_of(study: Study) -> Shortage | None:
    if study.mode == Mode.EVERYONE or study.closed_at or study.unblinded_at:
        return None
    flags = dict(study.members.filter(picking.CAN_READ).values_list("pk", "flagged_count"))
    if sum(not count for count in flags.values()) >= study.readings_per_image:
        return None  # those who have flagged nothing can complete any image
    short = picking.left_short(study.images.all().readable(), list(flags), study.readings_per_image).count()
    return Shortage(short, len(flags)) if short else None


def awaited_raters(study: Study) -> list[str]:
    """Those whose equal share is still open, once a rater who could take it over has finished theirs."""
    shares = None if study.closed_at or study.unblinded_at else picking.equal_shares(study)
    if shares is None or not shares.behind:
        return []
    raters = list(study.members.filter(picking.CAN_READ))
    if not any(rater.first_count >= shares.quota and picking.is_wanted(study, rater) for rater in raters):
        return []
    behind = (rater for rater in raters if rater.pk in shares.behind and picking.is_wanted(study, rater))
    return sorted((rater.name for rater in behind), key=natural_key)


@dataclass(frozen=True)
class RoundProgress:
    cases: int
    readings: int


def round_progress(study: Study, own: Round) -> RoundProgress:
    read = Assignment.objects.filter(
        member__study=study, round=own.pk, occasion=0, stage=Stage.DONE, image__is_training=False
    )
    return RoundProgress(study.images.all().analysed().filter(covered_by(own)).count(), read.count())
