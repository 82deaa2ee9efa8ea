"""Writes to accounts, tokens and the audit trail."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import MAX_YEARS, AuditEvent, Token, User
from annotations.errors import Conflict
from concordance.errors import InputError

TOKEN_DAYS = 365


def audit(actor: User | None, action: str, subject: str, /, **detail: Any) -> None:
    """Record an event. The actor is None for a command run on the server."""
    AuditEvent.objects.create(actor=actor, action=action, subject=subject, detail=detail)


def digest(secret: str) -> str:
    """The stored form of a random secret. These are too long to guess, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


def check_years(years: int | None) -> None:
    if years is not None and not 0 <= years <= MAX_YEARS:
        raise InputError(_("Years of experience must be between 0 and %d.") % MAX_YEARS)


def create_user(
    *,
    username: str,
    password: str | None = None,
    email: str = "",
    admin: bool = False,
    years: int | None = None,
    clinic_role: str = "",
    creates_studies: bool = False,
    language: str = "",
    actor: User | None = None,
) -> User:
    """Without a password, the user signs in once they have chosen one through `links.password_link`."""
    check_years(years)
    user = User(
        username=User.normalize_username(username),
        email=email,
        is_superuser=admin,
        years=years,
        clinic_role=clinic_role,
        creates_studies=creates_studies,
        language=language,
    )
    user.set_password(password)
    try:
        user.clean_fields()
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from error
    taken = Conflict(_("There is already a user named %s.") % username)
    try:
        with transaction.atomic():
            if User.objects.filter(username__iexact=user.username).exists():
                raise taken
            user.save()
            audit(actor, "user.created", user.subject, admin=admin, clinic_role=clinic_role)
    except IntegrityError:
        raise taken from None
    return user


@contextmanager
def locked_user(pk: int) -> Iterator[User]:
    """A transaction in which no one else changes this user. Gives their fresh row."""
    with transaction.atomic():
        yield User.objects.select_for_update(no_key=True).get(pk=pk)


@transaction.atomic
def update_user(*, user: User, actor: User | None, **changes: Any) -> None:
    if not changes:
        return
    check_years(changes.get("years"))
    if user == actor and False in (changes.get("is_superuser"), changes.get("is_active")) and user.is_admin:
        raise Conflict(_("Another admin must take away your own admin rights."))
    User.objects.filter(pk=user.pk).update(**changes)
    audit(actor, "user.changed", user.subject, **changes)
    user.refresh_from_db()


def note_browser_language(user: User, language: str) -> None:
    if language != user.browser_language:
        User.objects.filter(pk=user.pk).update(browser_language=language)


@transaction.atomic
def issue_token(*, user: User, name: str, days: int = TOKEN_DAYS, actor: User | None = None) -> str:
    """Returns the token, which cannot be shown again."""
    secret = "dc_" + secrets.token_urlsafe(32)
    Token.objects.create(user=user, name=name, digest=digest(secret), expires_at=timezone.now() + timedelta(days=days))
    audit(actor, "token.issued", user.subject, name=name, days=days)
    return secret


@transaction.atomic
def revoke_token(*, token: Token, actor: User) -> None:
    if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit(actor, "token.revoked", token.user.subject, name=token.name)
