"""The mail that lets a person choose a new password."""

from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db.models import Q
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.links import delivering_password_link
from annotations.accounts.models import AuditEvent, User
from annotations.accounts.sending import send_to
from annotations.accounts.services import audit
from annotations.errors import Conflict

RESET_JOB = "accounts.reset-mail"
RESET_ASKED = "password.reset-asked"
BETWEEN_MAILS = timedelta(minutes=5)


def accept_reset_request(*, name_or_address: str, address: str) -> list[User]:
    """Those to whom a link is now owed. An account of single sign-on alone must end with the provider's."""
    named = Q(username__iexact=name_or_address) | Q(email__iexact=name_or_address)
    lately = AuditEvent.objects.filter(action=RESET_ASKED, at__gt=timezone.now() - BETWEEN_MAILS)
    owed = [
        user
        for user in User.objects.filter(named, is_active=True).exclude(email="")
        if (user.has_usable_password() or not user.identities.exists())
        and not lately.filter(subject=user.subject).exists()
    ]
    for user in owed:
        audit(None, RESET_ASKED, user.subject, address=address)
    return owed


def send_reset_mail(user: User) -> None:
    if not settings.MAIL_CONFIGURED:  # the job may have come with a backup
        raise Conflict(_("No mail server is set up, so the link was not sent. An admin can make one under People."))
    with delivering_password_link(user) as link:
        send_to(user, partial(_wording, user, link))


def _wording(user: User, link: str) -> tuple[str, str]:
    text = render_to_string("accounts/reset_mail.txt", {"name": user.username, "link": link})
    return _("Choose a new password for dermconsensus"), text
