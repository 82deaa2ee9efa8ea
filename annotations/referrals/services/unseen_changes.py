"""A script's request does not name what its author saw, as a form does. The audit trail knows when they last looked."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Max
from django.utils.translation import gettext as _

from annotations.accounts.models import AuditEvent, User
from annotations.errors import Conflict
from annotations.referrals import selectors
from annotations.referrals.models import Referral, Step
from annotations.referrals.reply_holds import HoldReason, reasons_to_hold
from annotations.referrals.services import cases


@contextmanager
def signing(referral: Referral, actor: User) -> Iterator[None]:
    """Refuses if information came after they last opened the case or, if they never did, after they took it."""
    with cases.locked(referral):
        looked = _latest(referral, selectors.VIEWED, actor=actor)
        if not looked and referral.holder_id == actor.pk:
            looked = _latest(referral, cases.audit_action(Step.CLAIMED), actor=actor)
        _require_information_seen(referral, looked)
        yield


@contextmanager
def sending(referral: Referral, actor: User) -> Iterator[None]:
    """Refuses if what holds the reply back came after they last opened the case."""
    with cases.locked(referral):
        looked = _latest(referral, selectors.VIEWED, actor=actor)
        opinion = referral.opinions.filter(author=actor).first()
        if looked and opinion and referral.is_open:
            _require_information_seen(referral, looked)
            said = [cases.audit_action(step) for step in (Step.SIGNED, Step.ADDENDUM)]
            since = AuditEvent.objects.filter(subject=referral.subject, action__in=said, pk__gt=looked)
            if HoldReason.DISAGREEMENT in reasons_to_hold(referral, opinion) and since.exclude(actor=actor).exists():
                raise Conflict(_("The opinions differ, and one is new to you. Open the case again, then repeat this."))
        yield


def _require_information_seen(referral: Referral, looked: int) -> None:
    if 0 < looked < _latest(referral, cases.audit_action(Step.INFORMED)):
        raise Conflict(_("The referrer has added information that is new to you. Open the case, then repeat this."))


def _latest(referral: Referral, action: str, **by: User) -> int:
    """That entry's place in the audit trail, or 0."""
    entries = AuditEvent.objects.filter(subject=referral.subject, action=action, **by)
    return entries.aggregate(last=Max("pk"))["last"] or 0
