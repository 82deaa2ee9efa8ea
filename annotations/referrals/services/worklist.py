"""Who holds a case, and where it stands in the worklist."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.database import take_lock
from annotations.errors import Conflict
from annotations.referrals import selectors
from annotations.referrals.models import Concern, Event, News, Opinion, Priority, Referral, State, Step, Target
from annotations.referrals.models.referrals import RANKS
from annotations.referrals.reply_holds import reasons_to_hold
from annotations.referrals.services import cases
from annotations.referrals.services.notifications import notify, stop_calling_for_a_reviewer
from annotations.referrals.typed import check_fields, written
from concordance.errors import InputError

CLAIM = timedelta(minutes=30)
CASES_TRIED = 20
TARGETS_LOCK = 20


@contextmanager
def locked_targets() -> Iterator[dict[str, int]]:
    with transaction.atomic():
        take_lock(TARGETS_LOCK, 0)
        yield selectors.target_hours()


@transaction.atomic
def set_targets(*, hours: Mapping[str, int], actor: User) -> None:
    """Hours allowed for an answer, by priority. Cases already referred keep their due time."""
    take_lock(TARGETS_LOCK, 0)
    for priority, allowed in hours.items():
        target = Target(priority=priority, hours=allowed)
        check_fields(target, "priority", "hours")
        target.save()
    now = selectors.target_hours()
    if not now[Priority.URGENT] <= now[Priority.SOON] <= now[Priority.ROUTINE]:
        raise InputError(_("A higher priority cannot be given more time than a lower one."))
    audit(actor, "clinic.targets_set", "clinic", **hours)


def schedule(referral: Referral) -> None:
    """Place it by its priority. Time counts from the referral, less any wait for information."""
    referral.rank = RANKS[referral.priority]
    allowed = timedelta(hours=selectors.target_hours()[referral.priority])
    referral.due_at = referral.created_at + referral.waited + allowed


def restart_clock(referral: Referral) -> None:
    if referral.waiting_since:
        wait = timezone.now() - referral.waiting_since
        referral.waited += wait
        referral.due_at += wait


def assign(referral: Referral, reviewer: User) -> None:
    """Under the lock: make it this reviewer's, whoever held it."""
    if referral.state != State.IN_REVIEW or referral.reviewer_id != reviewer.pk:
        if referral.state == State.IN_REVIEW:
            if held_opinion(referral):
                notify([referral.reviewer], referral, News.TAKEN_OVER)
            referral.claimed_until = None
        else:
            restart_clock(referral)
            cases.move(referral, State.IN_REVIEW)
        referral.reviewer = reviewer
        cases.record(referral, Step.CLAIMED, reviewer)
        stop_calling_for_a_reviewer(referral)
    soonest = timezone.now() + CLAIM
    referral.claimed_until = max(soonest, referral.claimed_until or soonest)


def take(referral: Referral, actor: User) -> None:
    """Under the lock: claim it, or renew the claim, unless a colleague holds it."""
    require_free(referral, actor)
    assign(referral, actor)


def require_free(referral: Referral, actor: User) -> None:
    selectors.require_reviewer(actor)
    cases.require_open(referral)
    if referral.reviewer is None or referral.reviewer == actor:
        return
    if Concern.DISPUTED in referral.concerns and referral.opinions.filter(author=actor).exists():
        return  # any party to a disagreement may take it over
    # A colleague who has signed keeps the case until their reply is sent, or is put back for others to decide.
    if referral.holder_id or held_opinion(referral):
        raise Conflict(_("%s is reviewing this case.") % referral.reviewer.display_name)


def held_opinion(referral: Referral) -> Opinion | None:
    """The signed opinion of the reviewer who holds the case, while its reply waits."""
    return referral.opinions.filter(author=referral.reviewer_id).first() if referral.state == State.IN_REVIEW else None


def claim(*, referral: Referral, actor: User, automatic: bool = False) -> None:
    """An `automatic` claim comes of typing, perhaps in a stale tab, so it never ends a wait for information."""
    with cases.changing(referral):
        if automatic and referral.state == State.NEEDS_INFORMATION:
            raise Conflict(
                _(
                    "The referrer has been asked for more information, and the case is waiting for it. Your draft is "
                    "kept in this tab. Reload the page to read the request, or to take the case without waiting."
                )
            )
        take(referral, actor)


def claim_next(*, actor: User) -> Referral | None:
    """The first case that no one holds. Reviewers who ask together get different ones.

    One that this reviewer left for a colleague to decide does not come back to them.
    """
    selectors.require_reviewer(actor)
    handed_over = Event.objects.filter(referral=OuterRef("pk"), step=Step.HELD_BACK, actor=actor)
    while waiting := list(selectors.worklist(actor, show="unclaimed").filter(~Exists(handed_over))[:CASES_TRIED]):
        for referral in waiting:
            with cases.changing(referral):
                if referral.state == State.SUBMITTED:
                    take(referral, actor)
                    return referral
    return None


def put_back(referral: Referral, step: Step, actor: User | None) -> None:
    cases.move(referral, State.SUBMITTED)
    holder, referral.reviewer = referral.reviewer, None
    cases.record(referral, step, actor)
    if referral.priority == Priority.URGENT:
        notify(selectors.reviewers(), referral, News.URGENT, actor=holder)
    elif referral.opinions.exists():
        notify(selectors.reviewers(), referral, News.HELD_BACK, actor=holder)


def release(*, referral: Referral, actor: User) -> None:
    selectors.require_reviewer(actor)
    with cases.changing(referral):
        if referral.state != State.IN_REVIEW or referral.reviewer_id != actor.pk:
            raise Conflict(_("You do not hold this case."))
        opinion = held_opinion(referral)
        if opinion and not reasons_to_hold(referral, opinion):
            raise Conflict(_("You have signed an opinion. Send it as the reply instead."))
        put_back(referral, Step.HELD_BACK if opinion else Step.RELEASED, actor)


def ask_for_information(*, referral: Referral, actor: User, text: str, photos: bool = False) -> None:
    """The case waits for the referrer, and its clock stops."""
    text = written(text, if_blank=_("Say what you need from the referrer."))
    with cases.changing(referral):
        if referral.state != State.NEEDS_INFORMATION:
            take(referral, actor)
        else:
            selectors.require_reviewer(actor)
        cases.move(referral, State.NEEDS_INFORMATION)
        referral.waiting_since = timezone.now()
        cases.record(referral, Step.PHOTOS_ASKED if photos else Step.INFORMATION_ASKED, actor, text=text)
        notify([referral.referrer], referral, News.INFORMATION_ASKED)


def move_up(*, referral: Referral, priority: str) -> bool:
    """For a model's suggestion: list the case among those of a higher priority. Its priority and due time stay.

    A reviewer's own choice of priority is never overruled.
    """
    with cases.changing(referral):
        if not referral.is_open or RANKS[priority] >= referral.rank or referral.events.filter(step=Step.PRIORITY):
            return False
        referral.rank = RANKS[priority]
        cases.record(referral, Step.MOVED_UP, None)
        return True
