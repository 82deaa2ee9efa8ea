"""Tell people what happened: in the app always, and by mail where a mail server is configured."""

from collections.abc import Iterable
from functools import partial

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.links import absolute
from annotations.accounts.models import User
from annotations.accounts.sending import send_to
from annotations.jobs import services as jobs
from annotations.referrals import selectors
from annotations.referrals.models import News, Notification, Referral

MAIL_JOB = "referrals.mail"
CALLS_FOR_A_REVIEWER = (News.REFERRED, News.URGENT, News.HELD_BACK, News.STILL_UNREAD)


def notify(users: Iterable[User | None], referral: Referral, news: News, *, actor: User | None = None) -> None:
    """Call in the transaction that makes it true. No one is told of what they did themselves."""
    for user in {user for user in users if user and user != actor and user.is_active and user.clinic_role}:
        # One mail brings a reviewer to the worklist. A mail for each further routine case would soon be ignored.
        repeats = news == News.REFERRED and Notification.objects.filter(user=user, news=news, read_at=None).exists()
        notification = Notification.objects.create(user=user, referral=referral, news=news)
        if settings.MAIL_CONFIGURED and user.email and not repeats:
            jobs.start(MAIL_JOB, params={"notification_id": notification.pk}, title=_("Mail a notification"))


def remind(users: Iterable[User], referral: Referral, news: News) -> None:
    """It takes the place of the same news that is still unread."""
    users = list(users)
    referral.notifications.filter(user__in=users, news=news, read_at=None).update(read_at=timezone.now())
    notify(users, referral, news)


def notify_reviewers(
    referral: Referral, news: News, concerned: Iterable[User | None], *, actor: User | None = None, again: bool = False
) -> None:
    """Those `concerned` who still review or, if there is none, every reviewer. So the news always reaches someone."""
    told = [user for user in concerned if user and user.is_active and selectors.is_reviewer(user)]
    told = [user for user in told or selectors.reviewers() if user != actor]
    (remind if again else notify)(told, referral, news)


def stop_calling_for_a_reviewer(referral: Referral) -> None:
    unread = referral.notifications.filter(read_at=None)
    unread.filter(news__in=CALLS_FOR_A_REVIEWER).update(read_at=timezone.now())
    bystanders = unread.exclude(user__in=referral.opinions.values("author")).exclude(user=referral.reviewer_id)
    bystanders.filter(news=News.INFORMED).update(read_at=timezone.now())


def mark_read(user: User, referral: Referral | None = None) -> None:
    notifications = referral.notifications if referral else Notification.objects
    notifications.filter(user=user, read_at=None).update(read_at=timezone.now())


def mail(notification_id: int) -> None:
    notification = Notification.objects.select_related("user").filter(pk=notification_id, mailed_at=None).first()
    if notification is None or not settings.MAIL_CONFIGURED:  # the job may have come with a backup
        return
    send_to(notification.user, partial(_wording, notification))
    Notification.objects.filter(pk=notification_id).update(mailed_at=timezone.now())


def _wording(notification: Notification) -> tuple[str, str]:
    words = {
        "news": notification.get_news_display(),
        "number": notification.referral_id,
        "link": absolute(reverse("case", args=[notification.referral_id])),
    }
    text = _("%(news)s.\n\nSign in to see case %(number)d:\n%(link)s\n\nPlease do not reply with patient details.\n")
    return _("%(news)s (case %(number)d)") % words, text % words
