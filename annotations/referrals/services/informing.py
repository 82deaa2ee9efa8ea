"""New information always reaches someone, and keeps an earlier signature from going by itself."""

from annotations.accounts.models import User
from annotations.referrals import selectors
from annotations.referrals.models import Concern, News, Priority, Referral, State
from annotations.referrals.services import cases, follow_ups, replies, worklist
from annotations.referrals.services.notifications import notify, notify_reviewers


def pass_on(referral: Referral, actor: User, *, ends_wait: bool = False) -> None:
    """Under the lock, once the event is recorded. `ends_wait` returns a case that awaited it to the worklist."""
    if referral.closed_at and not referral.answered_at:
        return
    if actor.pk == referral.referrer_id:
        follow_ups.begin(referral, Concern.UNREAD)
    if worklist.held_opinion(referral):
        replies.settle(referral, actor)  # holds the reply back, and tells its reviewer
    elif actor.pk == referral.referrer_id:
        notify_reviewers(referral, News.INFORMED, [referral.reviewer], again=True)
    if ends_wait and referral.state == State.NEEDS_INFORMATION:
        worklist.restart_clock(referral)
        cases.move(referral, State.SUBMITTED)
        if referral.priority == Priority.URGENT:
            notify(selectors.reviewers(), referral, News.URGENT, actor=referral.reviewer)
        referral.reviewer = None
