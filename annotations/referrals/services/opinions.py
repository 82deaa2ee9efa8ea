"""Signed opinions, addenda and blind second opinions."""

from collections.abc import Collection, Mapping
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import ClinicRole, User
from annotations.errors import Conflict
from annotations.referrals import selectors
from annotations.referrals.models import CLINIC_PROTOCOL, Addendum, News, Opinion, Priority, Referral, State, Step
from annotations.referrals.services import cases, replies, worklist
from annotations.referrals.services.notifications import notify
from annotations.studies.codewords import answer_mapping, parse_answers
from concordance.errors import InputError


def sign_opinion(
    *,
    referral: Referral,
    actor: User,
    answers: Mapping[str, Any],
    outcome: str,
    advice: str = "",
    diagnosis: str = "",
    confidence: int | None = None,
    urgent: bool = False,
    colleagues: Collection[User] = (),
) -> Opinion:
    """A colleague who was asked gives a second opinion. Anyone else claims the case, and theirs becomes the reply.

    `colleagues` are asked in the same step, so that the reply waits for them.
    """
    selectors.require_reviewer(actor)
    opinion = Opinion(
        referral=referral,
        author=actor,
        signature=actor.display_name,
        answers=answer_mapping(CLINIC_PROTOCOL, parse_answers(CLINIC_PROTOCOL, answers)),
        outcome=outcome,
        advice=cases.written(advice),
        diagnosis=diagnosis.strip(),
        confidence=confidence,
        urgent=urgent,
    )
    cases.check_fields(opinion, "outcome", "diagnosis", "confidence")
    with cases.changing(referral):
        if referral.opinions.filter(author=actor).exists():
            raise Conflict(_("You have already signed an opinion on this case. It changes only by addendum."))
        consultation = referral.consultations.filter(colleague=actor, ended_at=None).first()
        if consultation is None:
            if referral.state == State.NEEDS_INFORMATION:
                raise Conflict(_("This case is waiting for the referrer. To answer without waiting, take it first."))
            worklist.take(referral, actor)
        opinion.signed_at, opinion.blind = timezone.now(), not selectors.has_seen_findings(actor, referral)
        opinion.save()
        cases.record(referral, Step.SIGNED, actor)
        if consultation:
            consultation.ended_at = opinion.signed_at
            consultation.save()
            notify([consultation.asked_by, referral.reviewer], referral, News.SECOND_OPINION, actor=actor)
            if referral.answered_at and not urgent:
                notify([referral.referrer], referral, News.SECOND_OPINION)
        if colleagues:
            _consult(referral, actor, colleagues, "")
        if urgent:
            replies.escalate(referral, opinion)
        else:
            if referral.state == State.SUBMITTED and referral.priority == Priority.URGENT:
                worklist.assign(referral, actor)  # whoever asked has let it go, and an urgent case cannot wait
            replies.settle(referral, actor)
    return opinion


def ask_colleagues(*, referral: Referral, actor: User, colleagues: Collection[User], question: str = "") -> None:
    """Before the reply this claims the case. After it, any reviewer who has signed may ask."""
    selectors.require_reviewer(actor)
    question = cases.written(question)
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
        _consult(referral, actor, colleagues, question)


def _consult(referral: Referral, actor: User, colleagues: Collection[User], question: str) -> None:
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


def add_addendum(*, referral: Referral, actor: User, text: str, diagnosis: str = "", outcome: str = "") -> Addendum:
    """On one's own opinion, at any time: a mistake must be correctable after the case is closed.

    One that only repeats the last is not added again.
    """
    selectors.require_reviewer(actor)
    text = cases.written(text, if_blank=_("Write the addendum."))
    addendum = Addendum(text=text, diagnosis=diagnosis.strip(), outcome=outcome)
    cases.check_fields(addendum, "diagnosis", "outcome")
    with cases.changing(referral):
        opinion = referral.opinions.filter(author=actor).first()
        if opinion is None:
            raise Conflict(_("You have signed no opinion on this case."))
        last = opinion.addenda.order_by("pk").last()
        if last and (last.text, last.diagnosis, last.outcome) == (text, addendum.diagnosis, outcome):
            return last
        addendum.opinion = opinion
        addendum.save()
        cases.record(referral, Step.ADDENDUM, actor)
        if outcome and referral.reply_id == opinion.pk:
            referral.outcome = outcome
        told = [referral.reviewer, referral.referrer if referral.answered_at else None]
        notify(told, referral, News.ADDENDUM, actor=actor)
        replies.settle(referral, actor)
    return addendum
