"""Signed opinions, and their corrections."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.errors import Conflict
from annotations.referrals import selectors
from annotations.referrals.agreement import disputed, stance
from annotations.referrals.drafting import Given, contradiction, draft_correction, draft_opinion
from annotations.referrals.letters import new_letter
from annotations.referrals.models import Addendum, Concern, Letter, News, Opinion, Priority, Referral, State, Step
from annotations.referrals.reply_holds import has_unseen_information, opinions_on, reasons_to_hold
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.services import cases, consultations, follow_ups, priorities, replies, worklist
from annotations.referrals.services.notifications import notify, notify_reviewers
from annotations.referrals.statements import Statement
from annotations.referrals.typed import written


def sign_opinion(
    *,
    referral: Referral,
    actor: User,
    answers: Mapping[str, Any] | None = None,
    colleagues: Collection[User] = (),
    confirmed: bool = False,
    informed: bool = True,
    **typed: Any,
) -> Opinion:
    """A colleague who was asked gives a second opinion. Anyone else claims the case, and theirs becomes the reply.

    `typed` has the fields of `Given`. `colleagues` are asked in the same step, so that the reply waits for them. Unless
    its author is `informed` of the latest on the case, it raises the alarm that it should, but no letter goes.
    """
    selectors.require_reviewer(actor)
    given = Given(**typed)
    with cases.changing(referral):
        case = ReferralCase(actor, referral)
        draft = draft_opinion(given, answers or {}, has_dermoscopy=case.has_dermoscopy, language=case.reply_language)
        require_may_sign(case)
        _require_confirmed(draft.statement, confirmed)
        consultation = case.consultation
        if consultation is None and not case.is_contested:
            worklist.take(referral, actor)
        letter = new_letter(case, draft.statement)
        letter.opinion = opinion = Opinion.objects.create(
            referral=referral,
            author=actor,
            signature=actor.display_name,
            signed_at=letter.signed_at,
            blind=not selectors.has_seen_findings(actor, referral),
            protocol=draft.protocol and draft.protocol.to_dict(),
            answers=draft.answers,
            diagnosis=given.diagnosis.strip(),
            confidence=draft.statement.confidence,
            outcome=draft.statement.outcome,
            advice=draft.statement.advice,
            urgent=given.urgent,
        )
        letter.last_seen = letter.last_seen if informed else 0
        letter.save()
        cases.record(referral, Step.SIGNED, actor)
        if consultation:
            consultation.ended_at = opinion.signed_at
            consultation.save()
            notify([consultation.asked_by, referral.reviewer], referral, News.SECOND_OPINION, actor=actor)
        if colleagues:
            consultations.consult(referral, actor, colleagues, "")
        if referral.state == State.SUBMITTED and (referral.priority == Priority.URGENT or draft.statement.is_alarming):
            worklist.assign(referral, actor)  # whoever asked has let it go, and an urgent case cannot wait
        _act_on(letter, None, urgently=given.urgent)
    return opinion


def require_may_sign(case: ReferralCase) -> None:
    referral = case.referral
    if case.own_opinion:
        raise Conflict(_("You have already signed an opinion on this case. It changes only by a correction."))
    if case.consultation is None and not case.is_contested:
        if referral.state == State.NEEDS_INFORMATION:
            raise Conflict(_("This case is waiting for the referrer. To answer without waiting, take it first."))
        worklist.require_free(referral, case.user)


def add_addendum(*, referral: Referral, actor: User, text: str, confirmed: bool = False, **typed: Any) -> Addendum:
    """Correct one's own opinion, at any time: a mistake must be correctable after the case is closed.

    `typed` has the fields of `Given`. One that only repeats the last is not added again.
    """
    selectors.require_reviewer(actor)
    given = Given(**typed)
    with cases.changing(referral):
        case = ReferralCase(actor, referral)
        if (opinion := case.own_opinion) is None:
            raise Conflict(_("You have signed no opinion on this case."))
        before = opinion.statement
        statement = draft_correction(opinion, given, text, has_dermoscopy=case.has_dermoscopy).statement
        addendum = Addendum(
            opinion=opinion, text=written(text), diagnosis=given.diagnosis.strip(), outcome=given.outcome
        )
        if (last := opinion.addenda.last()) and _repeats(addendum, last, given, statement, before):
            return last
        if contradiction(statement) != contradiction(before):
            _require_confirmed(statement, confirmed)
        letter = new_letter(case, statement, opinion)
        letter.save()
        addendum.signed_at = letter.signed_at
        addendum.save()
        cases.record(referral, Step.ADDENDUM, actor)
        notify([referral.reviewer], referral, News.CORRECTED, actor=actor)
        _act_on(letter, before, urgently=given.urgent)
    return addendum


def _repeats(addendum: Addendum, last: Addendum, given: Given, statement: Statement, before: Statement) -> bool:
    if (last.text, last.diagnosis, last.outcome) != (addendum.text, addendum.diagnosis, addendum.outcome):
        return False
    # Without advice, the same text would only be added to the advice once more.
    unchanged = replace(statement, advice=before.advice) if given.advice is None else statement
    return unchanged == before and not has_unseen_information(last.opinion.letter)


def _require_confirmed(statement: Statement, confirmed: bool) -> None:
    if (fault := contradiction(statement)) and not confirmed:
        raise Conflict(_("%s Nothing was signed. If you mean it, sign again with `confirmed`.") % fault)


def _act_on(letter: Letter, before: Statement | None, *, urgently: bool) -> None:
    """Under the lock: raise any alarm, note any disagreement, and send what may go."""
    referral, opinion, statement = letter.referral, letter.opinion, letter.statement
    opinions = opinions_on(referral)
    if urgently or statement.suspects_urgent_cancer:
        priorities.escalate(referral, opinion.author)
    standing = [other.statement for other in opinions if other != opinion] + ([before] if before else [])
    is_new_suspicion = statement.suspects_urgent_cancer and not any(each.suspects_urgent_cancer for each in standing)
    if is_new_suspicion:
        follow_ups.alert_referrer(referral, News.CANCER_SUSPECTED)

    corrects_reply = referral.reply_id == opinion.pk
    has_moved = before is None or (stance(before), before.outcome) != (stance(statement), statement.outcome)
    if not disputed(opinions) or (corrects_reply and Concern.DISPUTED in referral.concerns):
        replies.end_dispute(referral)  # whoever corrects a contested reply has read the opinions, and decides
    elif has_moved and (referral.is_open or referral.answered_at):
        follow_ups.begin(referral, Concern.DISPUTED)
        if referral.reply:
            others = [other.author for other in opinions if other != opinion]
            notify_reviewers(referral, News.CONTESTED, others)

    if corrects_reply or (urgently and _can_overtake(referral, letter, is_blind=before is None)):
        _take_over(referral, opinion.author)
        replies.send(referral, letter, opinion.author)
        return
    if urgently and not is_new_suspicion:
        follow_ups.alert_referrer(referral, News.OPEN_URGENTLY)
    elif referral.answered_at and not is_new_suspicion:
        notify([referral.referrer], referral, News.CORRECTED if before else News.SECOND_OPINION)
    if before and referral.state == State.SUBMITTED and not reasons_to_hold(referral, opinion):
        worklist.assign(referral, opinion.author)  # it had gone back to the worklist for a decision, and this is one
    replies.settle(referral, opinion.author)


def _can_overtake(referral: Referral, letter: Letter, *, is_blind: bool) -> bool:
    """An urgent letter goes whoever holds the case, but replaces no reply that raises an alarm itself."""
    if has_unseen_information(letter) or (is_blind and referral.biopsies.exists()):
        return False
    return not referral.reply.statement.is_alarming if referral.reply else referral.is_open


def _take_over(referral: Referral, author: User) -> None:
    if not referral.is_open:
        return
    holder = referral.reviewer
    if holder and referral.state == State.IN_REVIEW and not worklist.held_opinion(referral):
        # They may be halfway through their own opinion, which must still be accepted.
        referral.consultations.get_or_create(colleague=holder, ended_at=None, defaults={"asked_by": author})
    worklist.assign(referral, author)
