"""One-time links that let a person choose their own password."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core import signing
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from annotations.accounts.models import User
from annotations.accounts.selectors import admin_exists
from annotations.accounts.services import audit

_SETUP_SALT = "first-admin"


class _PasswordTokens(PasswordResetTokenGenerator):
    """Django's tokens lapse when the e-mail address changes, so the key of the newest link is made part of it."""

    def make_token(self, user: Any) -> str:
        return super().make_token(_with_link_key(user))

    def check_token(self, user: Any, token: str | None) -> bool:
        return user is not None and super().check_token(_with_link_key(user), token)


def _with_link_key(user: User) -> User:
    keyed = copy(user)
    keyed.email += user.password_link_key
    return keyed


password_tokens = _PasswordTokens()


def absolute(path: str, request: HttpRequest | None = None) -> str:
    """Pass the request only for a link shown to the person who made it, never for one that is mailed."""
    if request is not None and not settings.CONFIGURED_URL:
        return request.build_absolute_uri(path)
    return settings.PUBLIC_URL + path


@contextmanager
def delivering_password_link(user: User, request: HttpRequest | None = None) -> Iterator[str]:
    """The link replaces the user's earlier ones when the block ends, so a mail that fails takes nothing away."""
    user.password_link_key = secrets.token_hex(16)
    uid = urlsafe_base64_encode(str(user.pk).encode())
    yield absolute(reverse("password_reset_confirm", args=[uid, password_tokens.make_token(user)]), request)
    user.save(update_fields=["password_link_key"])


def password_link(user: User, request: HttpRequest | None = None) -> str:
    """Works until the password is set or a newer link is made, for three days at most."""
    with delivering_password_link(user, request) as link:
        return link


def issue_password_link(*, user: User, actor: User | None, request: HttpRequest | None = None) -> str:
    audit(actor, "password.link", user.subject)
    return password_link(user, request)


def setup_link() -> str:
    """Creates the first admin. It works until there is one, for a day at most."""
    return absolute(reverse("setup", args=[signing.dumps(1, salt=_SETUP_SALT).replace(":", ".")]))


def setup_allowed(token: str) -> bool:
    try:
        signing.loads(token.replace(".", ":"), salt=_SETUP_SALT, max_age=timedelta(days=1))
    except signing.BadSignature:
        return False
    return not admin_exists()
