"""Asking colleagues for blind second opinions."""

from collections.abc import Collection

from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import ClinicRole, User
from annotations.errors import Conflict
from annotations.referrals import selectors
from annotations.referrals.models import News, Priority, Referral, State, Step
from annotations.referrals.services import cases, replies, worklist
from annotations.referrals.services.notifications import notify
from annotations.referrals.typed import written
from concordance.errors import InputError


def ask_colleagues(*, referral: Referral, actor: User, colleagues: Collection[User], question: str = "") -> None:
    """Before the reply this claims the case. After it, any reviewer who has signed may ask."""
    selectors.require_reviewer(actor)
    question = written(question)
    with cases.changing(referral):
        if referral.state == State.CLOSED:
            cases.require_open(referral)
        elif referral.state == State.ANSWERED:
            if not referral.opinions.filter(author=actor).exists():
                raise Conflict(_("Only a reviewer who signed an opinion on this case can ask for another."))
        elif referral.state != State.NEEDS_INFORMATION:
            worklist.take(referral, actor)
            if referral.claimed_until and referral.priority != Priority.URGENT:
                patience = min(referral.due_at, timezone.now() + replies.WAIT_FOR_COLLEAGUES)
                referral.claimed_until = max(referral.claimed_until, patience)
        consult(referral, actor, colleagues, question)


def consult(referral: Referral, actor: User, colleagues: Collection[User], question: str) -> None:
    """Under the lock."""
    if not colleagues:
        raise InputError(_("Choose at least one colleague."))
    available = set(selectors.colleagues_to_ask(actor, referral))
    for colleague in colleagues:
        if colleague == actor or colleague.clinic_role != ClinicRole.REVIEWER or not colleague.is_active:
            raise InputError(_("%s is not another reviewer.") % colleague.display_name)
        if colleague not in available:
            raise Conflict(_("%s has already been asked, or has signed.") % colleague.display_name)
    for colleague in set(colleagues):
        referral.consultations.create(colleague=colleague, asked_by=actor)
    names = ", ".join(sorted(colleague.display_name for colleague in set(colleagues)))
    cases.record(referral, Step.CONSULTED, actor, detail=names, text=question)
    notify(colleagues, referral, News.CONSULTED)


def decline(*, referral: Referral, actor: User) -> None:
    selectors.require_reviewer(actor)
    with cases.changing(referral):
        consultation = referral.consultations.filter(colleague=actor, ended_at=None).first()
        if consultation is None:
            raise Conflict(_("No one is waiting for your opinion on this case."))
        consultation.ended_at = timezone.now()
        consultation.save()
        cases.record(referral, Step.DECLINED, actor)
        notify([consultation.asked_by], referral, News.DECLINED)
        replies.settle(referral, actor)
