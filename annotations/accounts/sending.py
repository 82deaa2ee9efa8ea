"""Send one person a mail, in their language."""

from collections.abc import Callable

from django.core.mail import send_mail
from django.utils import translation
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.errors import Unavailable


def send_to(user: User, wording: Callable[[], tuple[str, str]]) -> None:
    """`wording` gives the subject and the text."""
    with translation.override(user.written_to_in):
        subject, text = wording()
    try:
        send_mail(subject, text, None, [user.email])
    except OSError as error:  # smtplib's errors are among these
        raise Unavailable(_("The mail server did not take the message (%s).") % type(error).__name__) from error
