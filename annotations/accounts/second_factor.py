"""Codes from an authenticator app, and recovery codes, by django-otp."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django_otp.plugins.otp_static.models import StaticDevice, StaticToken
from django_otp.plugins.otp_totp.models import TOTPDevice

from annotations.accounts.models import Policy, SecondFactorRule, User
from annotations.accounts.services import audit
from annotations.compiled import Compiled
from annotations.errors import Conflict
from concordance.errors import InputError

RECOVERY_CODES = 10
APP_CODE_DIGITS = 6


_policy = Compiled(Policy.objects.all)  # asked at every request by cookie


def rule() -> str:
    return (_policy.first() or Policy()).second_factor


@contextmanager
def locked_policy() -> Iterator[Policy]:
    with transaction.atomic():
        yield Policy.objects.select_for_update().get_or_create(pk=1)[0]


@transaction.atomic
def set_rule(*, second_factor: str, actor: User) -> None:
    """It applies from each person's next request, also to those who are signed in."""
    Policy.objects.update_or_create(pk=1, defaults={"second_factor": second_factor})
    audit(actor, "policy.changed", "site", second_factor=second_factor)


def required_of(user: User) -> bool:
    return rule() in (SecondFactorRule.EVERYONE, SecondFactorRule.ADMINS if user.is_admin else None)


def new_app(user: User, key: str | None = None) -> TOTPDevice:
    """Unsaved, until a code shows that the person's app holds the same key."""
    return TOTPDevice(user=user, name="app", **({"key": key} if key else {}))


@transaction.atomic
def turn_on(*, user: User, key: str, code: str) -> list[str]:
    """Returns the recovery codes."""
    if not User.objects.filter(pk=user.pk, second_factor_since=None).update(second_factor_since=timezone.now()):
        raise Conflict(_("Two-factor sign-in is on already."))
    if not new_app(user, key).verify_token(_plain(code)):  # this saves the device
        raise InputError(_("That is not the app's present code. Check your phone's clock, and try again."))
    user.refresh_from_db()
    audit(user, "second-factor.on", user.subject)
    return _new_recovery_codes(user)


def check_code(*, user: User, code: str) -> None:
    """Each code works once, and each wrong one doubles the wait before the next. Call this outside a transaction."""
    code = _plain(code)
    from_app = len(code) == APP_CODE_DIGITS
    with transaction.atomic():
        device = (TOTPDevice if from_app else StaticDevice).objects.select_for_update().filter(user=user).first()
        allowed, wait = device.verify_is_allowed() if device else (True, None)
        right = device is not None and device.verify_token(code)
        action = "second-factor.passed" if right else "second-factor.failed"
        audit(user, action, user.subject, code="app" if from_app else "recovery")
    if wait and not allowed:
        seconds = int((wait["locked_until"] - timezone.now()).total_seconds()) + 1
        raise InputError(_("Too many wrong codes. Wait %d s, then try again.") % seconds)
    if not right:
        raise InputError(_("That code is wrong, or has been used."))


@transaction.atomic
def renew_recovery_codes(*, user: User) -> list[str]:
    audit(user, "second-factor.renewed", user.subject)
    return _new_recovery_codes(user)


def recovery_codes_left(user: User) -> int:
    return StaticToken.objects.filter(device__user=user).count()


@transaction.atomic
def turn_off(*, user: User, actor: User | None) -> None:
    """This also ends the logins that were made with it: a lost phone may hold one."""
    TOTPDevice.objects.filter(user=user).delete()
    StaticDevice.objects.filter(user=user).delete()
    if User.objects.filter(pk=user.pk).exclude(second_factor_since=None).update(second_factor_since=None):
        audit(actor, "second-factor.off", user.subject)
    user.refresh_from_db()


def _new_recovery_codes(user: User) -> list[str]:
    StaticDevice.objects.filter(user=user).delete()
    device = StaticDevice.objects.create(user=user, name="recovery")
    codes = [StaticToken.random_token() for _ in range(RECOVERY_CODES)]
    StaticToken.objects.bulk_create(StaticToken(device=device, token=code) for code in codes)
    return [f"{code[:4]}-{code[4:]}" for code in codes]


def _plain(code: str) -> str:
    return "".join(code.replace("-", " ").lower().split())
