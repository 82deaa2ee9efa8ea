"""When an opinion goes to the referrer.

A reply waits for the colleagues who were asked, but never if the case is urgent, and never for long after it is due.
A `HoldReason` keeps it from going by itself. Its reviewer is told, and so are the others if it is not sent in time.
"""

from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.errors import Conflict
from annotations.referrals import selectors
from annotations.referrals.models import News, Opinion, Priority, Referral, State, Step
from annotations.referrals.models.referrals import RANKS
from annotations.referrals.opinion_text import current_outcome
from annotations.referrals.reply_holds import HoldReason, reasons_to_hold
from annotations.referrals.services import cases, research, worklist
from annotations.referrals.services.notifications import notify, stop_calling_for_a_reviewer
from concordance.errors import InputError

WAIT_FOR_COLLEAGUES = timedelta(days=1)
WAIT_FOR_A_DECISION = timedelta(days=1)


def send(referral: Referral, opinion: Opinion, actor: User | None) -> None:
    cases.move(referral, State.ANSWERED)
    referral.reply, referral.outcome, referral.answered_at = opinion, current_outcome(opinion), timezone.now()
    cases.record(referral, Step.ANSWERED, actor)
    urgent = referral.priority == Priority.URGENT
    notify([referral.referrer], referral, News.ANSWERED_URGENT if urgent else News.ANSWERED)


def settle(referral: Referral, actor: User) -> None:
    """Under the lock, after anything that may end the wait: send the holder's signed opinion, or keep it waiting."""
    opinion = worklist.held_opinion(referral)
    if opinion is None:
        return
    if holds := reasons_to_hold(referral, opinion):
        _hold_back(referral, opinion, holds, actor)
    elif referral.priority != Priority.URGENT and referral.consultations.filter(ended_at=None).exists():
        referral.claimed_until = max(referral.due_at, opinion.signed_at + WAIT_FOR_COLLEAGUES)
    else:
        send(referral, opinion, actor if actor == opinion.author else None)


def _hold_back(referral: Referral, opinion: Opinion, holds: list[HoldReason], actor: User) -> None:
    now = timezone.now()
    patience = worklist.CLAIM if referral.priority == Priority.URGENT else WAIT_FOR_A_DECISION
    until = max(min(now + patience, referral.due_at), now + worklist.CLAIM)
    # What others add must not put off the time at which colleagues are called.
    referral.claimed_until = until if actor == opinion.author else min(until, referral.claimed_until or until)
    told = [
        (opinion.author, News.DISAGREEMENT if hold == HoldReason.DISAGREEMENT else News.RECONSIDER) for hold in holds
    ]
    if HoldReason.DISAGREEMENT in holds:
        told += [(other.author, News.DIFFERED) for other in referral.opinions.exclude(pk=opinion.pk)]
    for user, news in told:
        if not referral.notifications.filter(user=user, news=news, read_at=None).exists():
            notify([user], referral, news, actor=actor)


def escalate(referral: Referral, opinion: Opinion) -> None:
    """Under the lock: an urgent opinion reaches the referrer now, whoever holds the case."""
    author, holder = opinion.author, referral.reviewer
    if referral.priority != Priority.URGENT:
        referral.escalated_from = referral.priority
        referral.priority, referral.rank = Priority.URGENT, RANKS[Priority.URGENT]
        cases.record(referral, Step.ESCALATED, author)
    notify([holder], referral, News.ESCALATED, actor=author)
    if not referral.is_open:
        notify([referral.referrer], referral, News.ANSWERED_URGENT)
        return
    if holder and referral.state == State.IN_REVIEW and not worklist.held_opinion(referral):
        # They may be halfway through their own opinion, which must still be accepted.
        referral.consultations.get_or_create(colleague=holder, ended_at=None, defaults={"asked_by": author})
    worklist.assign(referral, author)
    send(referral, opinion, author)


def send_reply(*, referral: Referral, actor: User) -> None:
    """Send one's own signed opinion, without waiting any longer."""
    with cases.changing(referral):
        worklist.take(referral, actor)
        opinion = worklist.held_opinion(referral)
        if opinion is None:
            raise Conflict(_("Sign an opinion first."))
        send(referral, opinion, actor)


def change_priority(*, referral: Referral, actor: User, priority: str, reason: str) -> None:
    selectors.require_reviewer(actor)
    reason = cases.written(reason, if_blank=_("Give a reason for the change."))
    cases.check_fields(Referral(priority=priority), "priority")
    with cases.changing(referral):
        cases.require_open(referral)
        if priority == referral.priority and not referral.moved_up:
            raise InputError(_("The case already has this priority."))
        change = f"{referral.get_priority_display()} → {Priority(priority).label}"
        referral.priority = priority
        worklist.schedule(referral)
        cases.record(referral, Step.PRIORITY, actor, detail=change, text=reason)
        if priority == Priority.URGENT:
            notify([referral.referrer, referral.reviewer], referral, News.ESCALATED, actor=actor)
            if referral.state == State.SUBMITTED:
                notify(selectors.reviewers(), referral, News.URGENT, actor=actor)
            elif referral.claimed_until:
                referral.claimed_until = min(referral.claimed_until, timezone.now() + worklist.CLAIM)
        settle(referral, actor)


def close(*, referral: Referral, actor: User, reason: str = "") -> None:
    """After the reply; or before it, with a reason, as when the referral was a mistake."""
    with cases.changing(referral):
        unanswered, holder = referral.is_open, referral.reviewer
        if unanswered and holder and referral.holder_id and actor not in (referral.referrer, holder):
            raise Conflict(_("%s is reviewing this case.") % holder.display_name)
        reason = cases.written(reason, if_blank=_("Say why the case is closed without a reply.") if unanswered else "")
        cases.move(referral, State.CLOSED)
        referral.closed_at = timezone.now()
        cases.record(referral, Step.CLOSED, actor, text=reason)
        if unanswered:
            research.leave_studies(referral)
            referral.consultations.filter(ended_at=None).update(ended_at=referral.closed_at)
            stop_calling_for_a_reviewer(referral)
            notify([referral.referrer, holder], referral, News.CLOSED, actor=actor)


def end_lapsed_claims() -> None:
    """An abandoned case returns to the worklist. One that only waited for colleagues is answered."""
    for referral in Referral.objects.filter(claimed_until__lte=timezone.now())[:200]:
        with cases.changing(referral):
            if referral.state != State.IN_REVIEW or referral.holder_id:
                continue
            opinion = worklist.held_opinion(referral)
            if opinion and not reasons_to_hold(referral, opinion):
                send(referral, opinion, None)
            else:
                notify([referral.reviewer], referral, News.LAPSED)
                worklist.put_back(referral, Step.HELD_BACK if opinion else Step.LAPSED, None)
