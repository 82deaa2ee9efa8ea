"""A script's request does not name what its author saw, as a form does. The audit trail knows when they last looked."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Max, Q
from django.utils.translation import gettext as _

from annotations.accounts.models import AuditEvent, User
from annotations.errors import Conflict
from annotations.referrals import selectors
from annotations.referrals.models import Concern, Opinion, Referral, Step
from annotations.referrals.models.referrals import INFORMING_STEPS
from annotations.referrals.services import cases


@contextmanager
def signing(referral: Referral, actor: User, *, urgent: bool) -> Iterator[bool]:
    """Yields whether they have the latest information. If not, only an `urgent` opinion is taken."""
    with cases.locked(referral):
        looked = _latest(referral, selectors.VIEWED, actor=actor)
        if not looked and referral.holder_id == actor.pk:
            looked = _latest(referral, cases.audit_action(Step.CLAIMED), actor=actor)
        if not urgent:
            _require_informed(referral, actor, looked)
        yield _is_informed(referral, actor, looked)


@contextmanager
def deciding(referral: Referral, actor: User) -> Iterator[None]:
    """For sending or correcting an opinion. Refuses if information, or an opinion that differs, is new to them."""
    with cases.locked(referral):
        if own := referral.opinions.filter(author=actor).first():
            looked = _latest(referral, selectors.VIEWED, actor=actor)
            acted = [_latest(referral, cases.audit_action(step), actor=actor) for step in (Step.CLAIMED, Step.SIGNED)]
            _require_informed(referral, actor, looked or min(filter(None, acted), default=0))
            if Concern.DISPUTED in referral.concerns and _has_unread_opinion(own, looked):
                raise Conflict(_("The opinions differ, and one is new to you. Open the case again, then repeat this."))
        yield


def _has_unread_opinion(own: Opinion, looked: int) -> bool:
    """One that came since they looked, or a graver one that they have not read, as when they looked blind."""
    referral = own.referral
    read = _latest(referral, selectors.VIEWED, actor=own.author, detail__findings=True)
    for other in referral.opinions.exclude(pk=own.pk):
        said = max(
            _latest(referral, cases.audit_action(step), actor=other.author) for step in (Step.SIGNED, Step.ADDENDUM)
        )
        if 0 < looked < said or (read < said and other.statement.is_graver_than(own.statement)):
            return True
    return False


def _is_informed(referral: Referral, actor: User, looked: int) -> bool:
    raised = Q(action=cases.audit_action(Step.PRIORITY), actor=referral.referrer_id)
    informs = raised | Q(action__in=[cases.audit_action(step) for step in INFORMING_STEPS])
    since = AuditEvent.objects.filter(informs, subject=referral.subject, pk__gt=looked).exclude(actor=actor)
    return not (looked and since.exists())


def _require_informed(referral: Referral, actor: User, looked: int) -> None:
    if not _is_informed(referral, actor, looked):
        raise Conflict(_("The case has information that is new to you. Open the case, then repeat this."))


def _latest(referral: Referral, action: str, **by: object) -> int:
    """That entry's place in the audit trail, or 0."""
    entries = AuditEvent.objects.filter(subject=referral.subject, action=action, **by)
    return entries.aggregate(last=Max("pk"))["last"] or 0
