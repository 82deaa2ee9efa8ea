"""What can be done on a case's page, and when each thing is offered. The services decide what is allowed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotations.accounts.models import User
from annotations.referrals import selectors
from annotations.referrals.letter_text import differential
from annotations.referrals.models import Concern, Priority, Referral, State
from annotations.referrals.models.referrals import RANKS
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.services import (
    biopsies,
    consultations,
    follow_ups,
    opinions,
    photos,
    priorities,
    referring,
    replies,
    research,
    worklist,
)
from frontend.clinic import facts
from frontend.clinic import forms as case_forms
from frontend.writes.seen import Facts


@dataclass(frozen=True)
class Action:
    service: Callable[..., Any]
    done: Any  # what the next page says
    form: type[forms.Form] = forms.Form
    rests_on: Callable[[ReferralCase], Facts] | None = None  # none if it only adds, or the case's state alone decides


def _set_photo_kind(*, referral: Referral, actor: User, photo: int, kind: str) -> None:
    photos.set_photo_kind(photo=referral.photos.get(pk=photo), actor=actor, kind=kind)


def _set_photo_aside(*, referral: Referral, actor: User, photo: int, reason: str) -> None:
    photos.set_photo_aside(photo=referral.photos.get(pk=photo), actor=actor, reason=reason)


ACTIONS = {
    "claim": Action(worklist.claim, _("The case is yours.")),
    "release": Action(worklist.release, _("The case is back on the worklist.")),
    "sign": Action(opinions.sign_opinion, _("Your opinion is signed."), case_forms.OpinionForm, facts.whole_case),
    "send": Action(replies.send_reply, _("Your opinion is the reply."), rests_on=facts.whole_case),
    "addendum": Action(
        opinions.add_addendum, _("The correction is signed."), case_forms.CorrectionForm, facts.whole_case
    ),
    "consult": Action(consultations.ask_colleagues, _("Your colleagues have been asked."), case_forms.ConsultationForm),
    "decline": Action(consultations.decline, _("You have declined.")),
    "question": Action(
        worklist.ask_for_information, _("The referrer has been asked."), case_forms.QuestionForm, facts.information
    ),
    "priority": Action(
        priorities.change_priority, _("The priority is changed."), case_forms.PriorityForm, facts.priority
    ),
    "inform": Action(referring.add_information, _("Added to the case."), case_forms.InformationForm),
    "details": Action(
        referring.correct_details, _("The details are saved."), case_forms.DetailsForm, facts.information
    ),
    "kind": Action(_set_photo_kind, _("The photo's kind is saved."), case_forms.PhotoKindForm, facts.photo_kinds),
    "set_aside": Action(_set_photo_aside, _("The photo is set aside."), case_forms.SetAsideForm, facts.photo_kinds),
    "biopsy": Action(biopsies.record_biopsy, _("The biopsy result is recorded."), case_forms.BiopsyForm, facts.biopsy),
    "no_biopsy": Action(
        biopsies.record_no_biopsy, _("No result is awaited now."), case_forms.NoBiopsyForm, facts.whole_case
    ),
    "told": Action(follow_ups.record_telling, _("That is recorded."), case_forms.TellingForm, facts.whole_case),
    "close": Action(replies.close, _("The case is closed."), rests_on=facts.whole_case),
    "cancel": Action(replies.close, _("The case is closed."), case_forms.CloseForm, facts.whole_case),
    "consent": Action(research.give_consent, _("Consent is recorded.")),
    "withdraw": Action(research.withdraw_consent, _("Consent is withdrawn, and the case is in no study.")),
}


def offered(case: ReferralCase) -> list[str]:
    referral, user = case.referral, case.user
    reviews, signed, asked = selectors.is_reviewer(user), bool(case.own_opinion), bool(case.consultation)
    holds = referral.state == State.IN_REVIEW and referral.reviewer_id == user.pk
    free = referral.is_open and referral.holder_id in (None, user.pk)
    waiting = referral.state == State.NEEDS_INFORMATION
    leads = reviews and free and not waiting and (holds or not asked)
    anyone_to_ask = reviews and selectors.colleagues_to_ask(user, referral).exists()
    when = {
        "claim": reviews and free and not holds and not asked,
        "release": reviews and holds and (not signed or case.holds),
        "sign": reviews and not signed and (asked or leads or case.is_contested),
        "send": reviews and signed and (leads or Concern.DISPUTED in case.concerns),
        "addendum": reviews and signed,
        "consult": anyone_to_ask and (leads or (signed and referral.state == State.ANSWERED)),
        "decline": reviews and asked,
        "question": leads,
        "priority": referral.is_open and (reviews or (case.is_referrer and referral.priority != Priority.URGENT)),
        "inform": case.is_referrer and case.takes_information,
        "details": case.is_referrer,
        "kind": case.photos,
        "set_aside": case.photos and (reviews or case.is_referrer),
        "biopsy": referral.answered_at and case.sees_findings,
        "no_biopsy": Concern.BIOPSY_AWAITED in case.concerns,
        "told": Concern.UNOPENED in case.concerns and case.sees_findings and not case.is_referrer,
        "close": referral.state == State.ANSWERED and case.sees_findings,
        "cancel": referral.is_open and (case.is_referrer or (free and not asked)),
        "consent": case.is_referrer and not referral.consent and not referral.consent_withdrawn_at,
        "withdraw": referral.consent,
    }
    return [name for name, shown in when.items() if shown]


def form_for(name: str, case: ReferralCase, data: Any = None) -> forms.Form:
    form = ACTIONS[name].form(data, auto_id=f"{name}-%s", initial=_initial(name, case))
    if name == "priority" and case.is_referrer:
        priority = form.fields["priority"]
        assert isinstance(priority, forms.ChoiceField)
        priority.choices = [each for each in Priority.choices if RANKS[each[0]] < RANKS[case.referral.priority]]
    if colleagues := form.fields.get("colleagues"):
        assert isinstance(colleagues, case_forms.ColleaguesField)
        colleagues.queryset = selectors.colleagues_to_ask(case.user, case.referral)
        if name == "sign" and "colleagues" not in (data or ()) and (case.consultation or not colleagues.queryset):
            del form.fields["colleagues"]
    if isinstance(photo := form.fields.get("photo"), forms.ChoiceField):
        photo.choices = [(p.pk, f"{place}. {p.get_kind_display()}") for place, p in enumerate(case.photos, 1)]
    return form


def _initial(name: str, case: ReferralCase) -> dict[str, Any]:
    if name == "details":
        return {field: getattr(case.referral, field) for field in referring.DETAILS}
    if name == "addendum" and case.own_opinion:
        now = case.own_opinion.statement
        kept = {field: getattr(now, field) for field in ("outcome", "advice", "confidence", "urgent")}
        return {"diagnosis": now.diagnosis.words, "differential": differential(now.differential), **kept}
    return {}
