"""Changes of priority: by a reviewer, by the referrer, and by an opinion that cannot wait."""

from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.errors import Conflict
from annotations.referrals import selectors
from annotations.referrals.models import News, Priority, Referral, State, Step
from annotations.referrals.models.referrals import RANKS
from annotations.referrals.reply_holds import opinions_on
from annotations.referrals.services import cases, follow_ups, informing, replies, worklist
from annotations.referrals.services.notifications import notify
from annotations.referrals.typed import check_fields, written
from concordance.errors import InputError


def change_priority(*, referral: Referral, actor: User, priority: str, reason: str) -> None:
    """The referrer can only raise it, and their reason is new information."""
    by_referrer = actor.pk == referral.referrer_id
    if not by_referrer:
        selectors.require_reviewer(actor)
    reason = written(reason, if_blank=_("Give a reason for the change."))
    check_fields(Referral(priority=priority), "priority")
    with cases.changing(referral):
        cases.require_open(referral)
        if priority == referral.priority and (by_referrer or not referral.moved_up):
            raise InputError(_("The case already has this priority."))
        if RANKS[priority] > RANKS[referral.priority]:
            _require_may_lower(referral, by_referrer=by_referrer)
        change, rank = cases.in_record(Priority(referral.priority), Priority(priority)), referral.rank
        referral.priority, referral.escalated_from = priority, ""
        worklist.schedule(referral)
        cases.record(referral, Step.PRIORITY, actor, detail=change, text=reason)
        if priority == Priority.URGENT:
            notify([referral.referrer], referral, News.ESCALATED, actor=actor)
            _call_urgently(referral, actor)
        if by_referrer:
            referral.rank = min(rank, referral.rank)
            informing.pass_on(referral, actor, ends_wait=True)
        else:
            replies.settle(referral, actor)


def _require_may_lower(referral: Referral, *, by_referrer: bool) -> None:
    if by_referrer:
        raise PermissionDenied(_("A referrer can only raise the priority. To have it lowered, add a message."))
    if any(opinion.statement.suspects_urgent_cancer for opinion in opinions_on(referral)):
        raise Conflict(_("An opinion made this case urgent, and it stays so while that opinion stands."))


def escalate(referral: Referral, author: User) -> None:
    """Under the lock, for an opinion that is urgent or suspects a cancer that is."""
    if referral.priority == Priority.URGENT:
        return
    referral.escalated_from = referral.priority
    referral.priority, referral.rank = Priority.URGENT, RANKS[Priority.URGENT]
    if referral.is_open:
        allowed = timedelta(hours=selectors.target_hours()[Priority.URGENT])
        referral.due_at = min(referral.due_at, (referral.waiting_since or timezone.now()) + allowed)
    cases.record(referral, Step.ESCALATED, author)
    _call_urgently(referral, author)


def _call_urgently(referral: Referral, actor: User) -> None:
    notify([referral.reviewer], referral, News.ESCALATED, actor=actor)
    follow_ups.hasten(referral)
    if referral.state == State.SUBMITTED:
        notify(selectors.reviewers(), referral, News.URGENT, actor=actor)
    elif referral.claimed_until:
        referral.claimed_until = min(referral.claimed_until, timezone.now() + worklist.CLAIM)
