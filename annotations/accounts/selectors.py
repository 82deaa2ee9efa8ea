"""Reads of accounts and tokens."""

from datetime import datetime

from django.db.models import BooleanField, Exists, ExpressionWrapper, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import Policy, SecondFactorRule, Token, User
from concordance.errors import InputError


def live_tokens(now: datetime | None = None) -> QuerySet[Token]:
    return Token.objects.filter(revoked_at=None, expires_at__gt=now or timezone.now(), user__is_active=True)


def suspended() -> Q:
    """A token's owner is required to have a second factor, and has none."""
    of_everyone = Exists(Policy.objects.filter(second_factor=SecondFactorRule.EVERYONE))
    of_admins = Exists(Policy.objects.filter(second_factor=SecondFactorRule.ADMINS))
    return Q(user__second_factor_since=None) & (Q(of_everyone) | Q(of_admins, user__is_superuser=True))


def listed_tokens() -> QuerySet[Token]:
    return live_tokens().annotate(suspended=ExpressionWrapper(suspended(), BooleanField()))


def user_named(username: str) -> User:
    user = User.objects.filter(username__iexact=username, is_active=True).first()
    if user is None:
        raise InputError(_("There is no user named %s.") % username)
    return user


def admin_exists() -> bool:
    return User.objects.filter(is_superuser=True).exists()


def user_spelt(username: str) -> User | None:
    """Active or not. No two usernames differ by case alone."""
    return User.objects.filter(username__iexact=username).first()


def people_matching(text: str) -> QuerySet[User]:
    """Those who have every word somewhere in their names or address."""
    found, fields = User.objects.order_by("username"), ("username", "first_name", "last_name", "email")
    for word in text.split():
        found = found.filter(Q(*((f"{field}__icontains", word) for field in fields), _connector=Q.OR))
    return found


def people_without_second_factor() -> QuerySet[User]:
    return User.objects.filter(is_active=True, second_factor_since=None)


def tokens_revocable_by(user: User) -> QuerySet[Token]:
    return Token.objects.all() if user.is_admin else user.tokens.all()
