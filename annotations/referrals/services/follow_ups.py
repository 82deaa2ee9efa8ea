"""The safety net: what stays listed, with reminders, until a person has dealt with it."""

from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.errors import Conflict
from annotations.referrals import selectors
from annotations.referrals.models import Concern, FollowUp, News, Priority, Referral, Step
from annotations.referrals.services import cases
from annotations.referrals.services.notifications import notify, notify_reviewers, remind
from annotations.referrals.typed import written

MAX_REMINDERS = 5
# Until the first reminder, and between later ones: for an urgent case, and for any other.
WAITS: dict[str, tuple[timedelta, timedelta]] = {
    Concern.DISPUTED: (timedelta(hours=4), timedelta(days=2)),
    Concern.UNREAD: (timedelta(hours=4), timedelta(days=1)),
    Concern.UNOPENED: (timedelta(hours=4), timedelta(hours=4)),
    Concern.BIOPSY_AWAITED: (timedelta(days=14), timedelta(days=28)),
}


def begin(referral: Referral, concern: Concern) -> None:
    """Under the lock. One that has begun keeps its age, and is due no later than a new one would be."""
    due = timezone.now() + _wait(referral, concern)
    follow_up, is_new = referral.follow_ups.get_or_create(concern=concern, defaults={"remind_at": due})
    if not is_new and (follow_up.remind_at is None or due < follow_up.remind_at):
        referral.follow_ups.filter(pk=follow_up.pk).update(remind_at=due)


def hasten(referral: Referral) -> None:
    """Under the lock, once the case has become urgent."""
    for concern in referral.concerns:
        begin(referral, Concern(concern))


def end(referral: Referral, *concerns: Concern) -> bool:
    """Returns whether there was one."""
    return bool(referral.follow_ups.filter(concern__in=concerns).delete()[0])


def alert_referrer(referral: Referral, news: News) -> None:
    """For news that cannot wait. It is followed up until they open the case."""
    notify([referral.referrer], referral, news)
    begin(referral, Concern.UNOPENED)


def record_telling(*, referral: Referral, actor: User, text: str) -> None:
    """Someone reached the referrer, or whoever covers for them, in another way."""
    selectors.require_oversight(actor)
    text = written(text, if_blank=_("Say who was told, and how."))
    with cases.changing(referral):
        if not end(referral, Concern.UNOPENED):
            raise Conflict(_("No urgent news of this case is waiting for the referrer."))
        cases.record(referral, Step.TOLD, actor, text=text)


def send_reminders() -> None:
    for due in FollowUp.objects.filter(remind_at__lte=timezone.now()).select_related("referral")[:200]:
        with cases.locked(due.referral):
            count = due.reminders + 1
            # Each wait for an answer is twice the last, so that five reminders outlast a weekend.
            wait = _wait(due.referral, due.concern) * (1 if due.concern == Concern.BIOPSY_AWAITED else 2**count)
            following = timezone.now() + wait if count < MAX_REMINDERS else None
            if FollowUp.objects.filter(pk=due.pk, remind_at=due.remind_at).update(remind_at=following, reminders=count):
                _remind(due.referral, due.concern, count)


def _remind(referral: Referral, concern: str, count: int) -> None:
    signers = [opinion.author for opinion in referral.opinions.select_related("author")]
    if concern == Concern.BIOPSY_AWAITED:
        remind([referral.referrer], referral, News.BIOPSY_AWAITED)
        notify_reviewers(referral, News.BIOPSY_AWAITED, [referral.reply.author] if referral.reply else [], again=True)
    elif concern == Concern.UNOPENED:
        remind([referral.referrer], referral, News.OPEN_URGENTLY)
        notify_reviewers(referral, News.STILL_UNOPENED, signers if count == 1 else [], again=True)
    else:
        news = News.STILL_DISPUTED if concern == Concern.DISPUTED else News.STILL_UNREAD
        notify_reviewers(referral, news, [], again=True)


def _wait(referral: Referral, concern: str) -> timedelta:
    return WAITS[concern][referral.priority != Priority.URGENT]
