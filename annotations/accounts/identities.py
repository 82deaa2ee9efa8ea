"""Accounts for people whom a single sign-on provider vouches for."""

import re
from collections.abc import Mapping
from itertools import count
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils.translation import gettext as _

from annotations.accounts.models import Identity, User
from annotations.accounts.services import audit, create_user
from annotations.errors import Conflict
from concordance.errors import InputError

Claims = Mapping[str, Any]


@transaction.atomic
def user_for(claims: Claims) -> User:
    """A name or an email address never leads to an existing account: either side may hold one that nobody checked."""
    known = Identity.objects.select_related("user").filter(issuer=claims["iss"], subject=claims["sub"]).first()
    if known and not known.user.is_active:
        raise InputError(_("Your account here has been closed. Ask an admin."))
    if known:
        _fill_blanks(known.user, claims)
        return known.user
    if not settings.OIDC_CREATES_USERS:
        raise InputError(_("No account here is connected to yours. Sign in with a password, then connect the two."))
    user = create_user(username=_free_username(claims))
    _fill_blanks(user, claims)
    connect(user=user, claims=claims)
    return user


@transaction.atomic
def connect(*, user: User, claims: Claims) -> None:
    """For a user who has just proved that they hold both accounts."""
    identity, new = Identity.objects.get_or_create(issuer=claims["iss"], subject=claims["sub"], defaults={"user": user})
    if identity.user_id != user.pk:
        raise Conflict(_("That sign-in is connected to another account here. An admin can disconnect it."))
    if new:
        audit(user, "sso.connected", user.subject, issuer=identity.issuer)


@transaction.atomic
def disconnect(*, user: User, actor: User) -> None:
    if user.identities.all().delete()[0]:
        audit(actor, "sso.disconnected", user.subject)


def _text(claims: Claims, name: str) -> str:
    value = claims.get(name)
    return "".join(filter(str.isprintable, value))[:140] if isinstance(value, str) else ""


def _free_username(claims: Claims) -> str:
    offered = User.normalize_username(_text(claims, "preferred_username") or _text(claims, "email"))
    wanted = re.sub(r"[^\w.+-]", "", offered.partition("@")[0])[:140] or "user"
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())


def _fill_blanks(user: User, claims: Claims) -> None:
    if not user.get_full_name():
        user.first_name, user.last_name = _text(claims, "given_name"), _text(claims, "family_name")
    if not user.get_full_name():
        user.first_name = _text(claims, "name")  # whole, since nothing says where a surname starts
    if not user.email and not user.has_usable_password():  # or the address could be used to reset that
        user.email = _email(claims)
    user.save(update_fields=["first_name", "last_name", "email"])


def _email(claims: Claims) -> str:
    """Unless the provider doubts it. Microsoft's never says, and may give it only as the name to sign in with."""
    if claims.get("email_verified", True) not in (True, "true"):
        return ""
    try:
        validate_email(email := _text(claims, "email") or _text(claims, "preferred_username"))
    except ValidationError:
        return ""
    return email
