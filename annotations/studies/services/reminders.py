"""Remind raters who have something to read: in the app until they next read, and by mail."""

from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db.models import Q
from django.urls import reverse
from django.utils import formats, timezone
from django.utils.translation import gettext as _

from annotations.accounts.links import absolute
from annotations.accounts.models import User
from annotations.accounts.sending import send_to
from annotations.accounts.services import audit
from annotations.errors import Conflict
from annotations.jobs import services as jobs
from annotations.studies.models import Member, Stage, Study
from annotations.studies.models.readings import READABLE
from annotations.studies.pace import last_read_at
from annotations.studies.rounds import has_rounds
from annotations.studies.services import later_rounds, picking
from annotations.studies.services.revisions import locked_between_steps

MAIL_JOB = "study.reminder"
DAYS_BEFORE = (1, 7)  # the deadline, when reminders go out by themselves
BETWEEN_REMINDERS = timedelta(hours=12)


def has_work(study: Study, member: Member) -> bool:
    """Whether they could read now. Blind repeats are passed over, since a reminder would give them away."""
    if member.assignments.filter(READABLE, stage=Stage.RESERVED, occasion=0).exists():
        return True
    shares = picking.equal_shares(study)
    if (shares is None or member.pk in shares.behind) and picking.is_wanted(study, member):
        return True
    return has_rounds(study) and bool(later_rounds.Ahead(study, member).due())


def is_reminded(study: Study, member: Member | None) -> bool:
    if member is None or member.reminded_at is None or study.closed_at or study.unblinded_at or not member.reads:
        return False
    last = last_read_at(member)
    return (last is None or last < member.reminded_at) and has_work(study, member)


def remind_raters(*, study: Study, actor: User | None, unless_within: timedelta = BETWEEN_REMINDERS) -> list[Member]:
    """Those who have something to read, and were not reminded lately. Returns them."""
    with locked_between_steps(study.pk) as fresh:
        if fresh.closed_at or fresh.unblinded_at:
            raise Conflict(_("Reading is over in this study."))
        reminded = _to_remind(fresh, unless_within)
        fresh.members.filter(pk__in=[member.pk for member in reminded]).update(reminded_at=timezone.now())
        for member in reminded:
            if settings.MAIL_CONFIGURED and member.user and member.user.email:
                jobs.start(MAIL_JOB, params={"member_id": member.pk}, title=_("Mail a reminder"))
        if reminded:
            audit(actor, "raters.reminded", fresh.subject, raters=len(reminded))
    return reminded


def _to_remind(study: Study, unless_within: timedelta) -> list[Member]:
    not_lately = Q(reminded_at=None) | Q(reminded_at__lt=timezone.now() - unless_within)
    raters = study.members.filter(picking.CAN_READ, not_lately).select_related("user", "panel").order_by("name")
    return [member for member in raters if has_work(study, member)]


def remind_before_deadlines() -> None:
    now = timezone.localtime()
    soon = Study.objects.filter(
        closed_at=None, unblinded_at=None, deadline__range=(now.date(), now.date() + timedelta(days=max(DAYS_BEFORE)))
    )
    for study in soon:
        assert study.deadline
        days_left = (study.deadline - now.date()).days
        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
        # Once in each stretch: since the day that lies so many days before the deadline began.
        stretch = now - midnight + timedelta(days=min(days for days in DAYS_BEFORE if days >= days_left) - days_left)
        if _to_remind(study, max(stretch, BETWEEN_REMINDERS)):
            remind_raters(study=study, actor=None, unless_within=max(stretch, BETWEEN_REMINDERS))


def mail_reminder(member_id: int) -> None:
    """It says nothing of any image or answer."""
    member = Member.objects.select_related("study", "user").filter(pk=member_id).first()
    if not settings.MAIL_CONFIGURED or member is None or member.user is None or not is_reminded(member.study, member):
        return
    send_to(member.user, partial(_wording, member.study))


def _wording(study: Study) -> tuple[str, str]:
    lines = [_("There are images for you to read in the study “%s”.") % study.title]
    if study.deadline:
        lines.append(_("The deadline is %s.") % formats.date_format(study.deadline))
    text = "\n".join([" ".join(lines), "", absolute(reverse("read", args=[study.slug])), ""])
    return _("Images are waiting for your reading"), text
