"""What can be done on a case's page, and when each thing is offered. The services decide what is allowed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotations.accounts.models import User
from annotations.referrals import selectors
from annotations.referrals.models import Referral, State
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.services import opinions, referring, replies, research, worklist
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
    referring.set_photo_kind(photo=referral.photos.get(pk=photo), actor=actor, kind=kind)


ACTIONS = {
    "claim": Action(worklist.claim, _("The case is yours.")),
    "release": Action(worklist.release, _("The case is back on the worklist.")),
    "sign": Action(opinions.sign_opinion, _("Your opinion is signed."), case_forms.OpinionForm, facts.information),
    "send": Action(replies.send_reply, _("The reply has been sent."), rests_on=facts.whole_case),
    "addendum": Action(opinions.add_addendum, _("The addendum is signed."), case_forms.AddendumForm, facts.whole_case),
    "consult": Action(opinions.ask_colleagues, _("Your colleagues have been asked."), case_forms.ConsultationForm),
    "decline": Action(opinions.decline, _("You have declined.")),
    "question": Action(
        worklist.ask_for_information, _("The referrer has been asked."), case_forms.QuestionForm, facts.information
    ),
    "priority": Action(replies.change_priority, _("The priority is changed."), case_forms.PriorityForm, facts.priority),
    "inform": Action(referring.add_information, _("Added to the case."), case_forms.InformationForm),
    "kind": Action(_set_photo_kind, _("The photo's kind is saved."), case_forms.PhotoKindForm, facts.photo_kinds),
    "biopsy": Action(research.record_biopsy, _("The biopsy result is recorded."), case_forms.BiopsyForm, facts.biopsy),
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
        "sign": reviews and not signed and (asked or leads),
        "send": leads and signed,
        "addendum": reviews and signed,
        "consult": anyone_to_ask and (leads or (signed and referral.state == State.ANSWERED)),
        "decline": reviews and asked,
        "question": leads,
        "priority": reviews and referral.is_open,
        "inform": case.is_referrer and not referral.closed_at,
        "kind": True,
        "biopsy": referral.answered_at and case.sees_findings,
        "close": referral.state == State.ANSWERED and case.sees_findings,
        "cancel": referral.is_open and (case.is_referrer or (free and not asked)),
        "consent": case.is_referrer and not referral.consent and not referral.consent_withdrawn_at,
        "withdraw": referral.consent,
    }
    return [name for name, shown in when.items() if shown]


def form_for(name: str, case: ReferralCase, data: Any = None) -> forms.Form:
    form = ACTIONS[name].form(data, auto_id=f"{name}-%s")
    if colleagues := form.fields.get("colleagues"):
        assert isinstance(colleagues, case_forms.ColleaguesField)
        colleagues.queryset = selectors.colleagues_to_ask(case.user, case.referral)
        if name == "sign" and data is None and (case.consultation or not colleagues.queryset):
            del form.fields["colleagues"]
    if isinstance(photo := form.fields.get("photo"), forms.ChoiceField):
        photo.choices = [(p.pk, f"{place}. {p.get_kind_display()}") for place, p in enumerate(case.photos, 1)]
    return form
