"""What every change to a referral shares: its lock, its legal moves and its timeline."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import TextChoices
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.errors import Conflict
from annotations.referrals.models import Event, Referral, State, Step
from annotations.referrals.models.referrals import MOVES
from concordance.report.language import in_english


@contextmanager
def locked(referral: Referral) -> Iterator[None]:
    """A transaction in which no one else changes this referral. It is refreshed first."""
    with transaction.atomic():
        referral.refresh_from_db(from_queryset=Referral.objects.select_for_update(no_key=True))
        yield


@contextmanager
def changing(referral: Referral) -> Iterator[None]:
    """As `locked`, and the referral is saved last."""
    with locked(referral):
        yield
        referral.save()


def move(referral: Referral, state: State) -> None:
    if state not in MOVES[referral.state]:
        raise Conflict(
            _("This case is marked “%(now)s”, so it cannot become “%(next)s”.")
            % {"now": referral.get_state_display(), "next": state.label}
        )
    referral.state = state
    referral.claimed_until = referral.waiting_since = None


@in_english()
def in_record(*choices: TextChoices) -> str:
    """A choice, or a change from one to another, as an event's detail."""
    return " → ".join(str(choice.label) for choice in choices)


def record(referral: Referral, step: Step, actor: User | None, *, detail: str = "", text: str = "") -> None:
    """On the timeline and, without the words, in the audit trail."""
    Event.objects.create(referral=referral, step=step, actor=actor, detail=detail, text=text)
    audit(actor, audit_action(step), referral.subject)


def audit_action(step: Step) -> str:
    return f"referral.{step}"


def require_own(referral: Referral, actor: User) -> None:
    if actor.pk != referral.referrer_id:
        raise PermissionDenied(_("Only the referrer can do this."))


def require_open(referral: Referral) -> None:
    if not referral.is_open:
        raise Conflict(_("This case is already %s.") % referral.get_state_display().lower())
