"""When a letter goes to the referrer.

A reply waits for the colleagues who were asked, but never if the case is urgent, and never for long after it is due.
A `HoldReason` keeps it from going by itself. Its reviewer is told, and so are the others if it is not sent in time.
"""

from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.errors import Conflict
from annotations.referrals import selectors
from annotations.referrals.agreement import disputed
from annotations.referrals.letters import letter_to_send
from annotations.referrals.models import Concern, Letter, News, Opinion, Outcome, Priority, Referral, State, Step
from annotations.referrals.reply_holds import HoldReason, reasons_to_hold
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.services import cases, follow_ups, research, worklist
from annotations.referrals.services.notifications import notify, stop_calling_for_a_reviewer
from annotations.referrals.typed import written

WAIT_FOR_COLLEAGUES = timedelta(days=1)
WAIT_FOR_A_DECISION = timedelta(days=1)


def send(referral: Referral, letter: Letter, actor: User | None) -> None:
    """Under the lock. It is the reply, or supersedes it."""
    replaces = referral.answered_at is not None
    letter.number, letter.sent_at = referral.letters.exclude(number=None).count() + 1, timezone.now()
    letter.save()
    if not replaces:
        cases.move(referral, State.ANSWERED)
        referral.answered_at = letter.sent_at
    _watch_for_biopsy(referral, letter.statement.outcome)
    if referral.reply and referral.reply != letter.opinion:
        notify([referral.reply.author], referral, News.TAKEN_OVER)
        referral.reviewer = letter.opinion.author
    referral.reply, referral.outcome = letter.opinion, letter.statement.outcome
    cases.record(referral, Step.REPLACED if replaces else Step.ANSWERED, actor)
    if referral.priority == Priority.URGENT:
        follow_ups.alert_referrer(referral, News.REPLACED_URGENT if replaces else News.ANSWERED_URGENT)
    else:
        notify([referral.referrer], referral, News.ADDENDUM if replaces else News.ANSWERED)


def _watch_for_biopsy(referral: Referral, outcome: str) -> None:
    if outcome != Outcome.BIOPSY:
        follow_ups.end(referral, Concern.BIOPSY_AWAITED)
    elif referral.outcome != Outcome.BIOPSY:  # one that is newly advised is not answered by an earlier result
        follow_ups.begin(referral, Concern.BIOPSY_AWAITED)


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
        send(referral, opinion.letter, actor if actor == opinion.author else None)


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


def send_reply(*, referral: Referral, actor: User) -> None:
    """Send one's own opinion, which settles any disagreement. After the reply, it upholds or supersedes that."""
    selectors.require_reviewer(actor)
    with cases.changing(referral):
        case = ReferralCase(actor, referral)
        if not case.is_contested:
            worklist.take(referral, actor)
        if case.own_opinion is None:
            raise Conflict(_("Sign an opinion first."))
        end_dispute(referral)
        differing = [other.author for other in case.opinions if disputed([case.own_opinion, other])]
        notify(differing, referral, News.OVERRULED)
        if referral.reply_id == case.own_opinion.pk:
            cases.record(referral, Step.UPHELD, actor)
        else:
            send(referral, letter_to_send(case, case.own_opinion), actor)


def end_dispute(referral: Referral) -> None:
    if follow_ups.end(referral, Concern.DISPUTED):
        referral.notifications.filter(news=News.STILL_DISPUTED, read_at=None).update(read_at=timezone.now())


def close(*, referral: Referral, actor: User, reason: str = "") -> None:
    """After the reply; or before it, with a reason, as when the referral was a mistake."""
    with cases.changing(referral):
        unanswered, holder = referral.is_open, referral.reviewer
        if unanswered and holder and referral.holder_id and actor not in (referral.referrer, holder):
            raise Conflict(_("%s is reviewing this case.") % holder.display_name)
        reason = written(reason, if_blank=_("Say why the case is closed without a reply.") if unanswered else "")
        cases.move(referral, State.CLOSED)
        referral.closed_at = timezone.now()
        cases.record(referral, Step.CLOSED, actor, text=reason)
        if unanswered:
            research.leave_studies(referral)
            referral.consultations.filter(ended_at=None).update(ended_at=referral.closed_at)
            stop_calling_for_a_reviewer(referral)
            follow_ups.end(referral, Concern.DISPUTED, Concern.UNREAD)
            notify([referral.referrer, holder], referral, News.CLOSED, actor=actor)


def end_lapsed_claims() -> None:
    """An abandoned case returns to the worklist. One that only waited for colleagues is answered."""
    for referral in Referral.objects.filter(claimed_until__lte=timezone.now())[:200]:
        with cases.changing(referral):
            if referral.state != State.IN_REVIEW or referral.holder_id:
                continue
            opinion = worklist.held_opinion(referral)
            if opinion and not reasons_to_hold(referral, opinion):
                send(referral, opinion.letter, None)
            else:
                notify([referral.reviewer], referral, News.LAPSED)
                worklist.put_back(referral, Step.HELD_BACK if opinion else Step.LAPSED, None)
