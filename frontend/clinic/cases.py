"""One case, and its reply as a letter."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from annotations.referrals import selectors
from annotations.referrals.agreement import agreement_of, diagnoses_differ, disputed, outcomes_differ
from annotations.referrals.models import CLINIC_PROTOCOL, State, Step
from annotations.referrals.opinion_text import is_about_bcc
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.services import cases, viewing
from annotations.referrals.services.referring import Receipt
from concordance.errors import InputError
from frontend.answers import answer_fields, posted_answers
from frontend.clinic import photos
from frontend.clinic.actions import ACTIONS, form_for, offered
from frontend.clinic.forms import DIAGNOSES
from frontend.forms import refusals_on
from frontend.pages import user_of
from frontend.writes.seen import Facts, Seen

QUESTIONS = (Step.INFORMATION_ASKED, Step.PHOTOS_ASKED)


@never_cache
def case_page(request: HttpRequest, number: int) -> HttpResponse:
    case = selectors.case_for(user_of(request), number)
    refused, seen = {}, {}
    if request.method == "POST":
        name = request.POST.get("action", "")
        if name not in ACTIONS:
            raise BadRequest
        form, seen = form_for(name, case, request.POST), {name: Seen(request.POST, _facts(name, case))}
        if form.is_valid():
            with refusals_on(form), _unchanged(case, name, seen[name]):
                _act(request, case, name, form)
                return photos.to_case(request, number)
        if photos.sent_by_script(request):
            return photos.refusal(form)
        if not form.fields:
            messages.error(request, " ".join(map(str, form.non_field_errors())))
            return redirect("case", number)
        # The form comes back with what was typed, even if the case has moved on and no longer offers it.
        case, refused = selectors.case_for(case.user, number), {name: form}
    viewing.record_view(case)
    seen = {name: Seen(None, _facts(name, case)) for name, action in ACTIONS.items() if action.rests_on} | seen
    shown = {name: form_for(name, case) for name in offered(case)} | refused
    context = {
        "can": dict.fromkeys(shown, True),
        "forms": shown,
        "seen": seen,
        "stale": any(each.is_stale for each in seen.values()),
        "refused": next(iter(refused.values()), None),
        "fields": answer_fields(
            CLINIC_PROTOCOL, posted_answers(CLINIC_PROTOCOL, request.POST) if "sign" in refused else None
        ),
        "diagnoses": DIAGNOSES,
        "kinds": photos.KINDS_OFFERED,
        "earlier": _earlier(case),
        "held_back": case.referral.is_open and any(event.step == Step.HELD_BACK for event in case.timeline),
        "note_to_colleague": _note_to_colleague(case),
        "studies": selectors.study_images_showing(case.referral).present().values("study").distinct().count(),
    }
    if "cancel" in shown and selectors.study_images_of(case.referral).present().exists():
        context["closing_warning"] = _(
            "This case is in a study. Closing it erases it there for good, with its readings and the releases that "
            "hold it."
        )
    if case.referral.state == State.NEEDS_INFORMATION:
        context["question"] = [event for event in case.timeline if event.step in QUESTIONS][-1]
    return render(request, "clinic/case.html", _findings(case) | context)


def _facts(name: str, case: ReferralCase) -> Facts:
    rests_on = ACTIONS[name].rests_on
    return rests_on(case) if rests_on else {}


@contextmanager
def _unchanged(case: ReferralCase, name: str, seen: Seen) -> Iterator[None]:
    if ACTIONS[name].rests_on is None:
        yield  # no lock is held while photos are stored
        return
    with cases.locked(case.referral):
        seen.check(_facts(name, ReferralCase(case.user, case.referral)))
        yield


def _act(request: HttpRequest, case: ReferralCase, name: str, form: forms.Form) -> None:
    given = dict(form.cleaned_data)
    if name == "sign":
        given["answers"] = posted_answers(CLINIC_PROTOCOL, request.POST)
        if not given["answers"].keys() >= {CLINIC_PROTOCOL.diagnosis}:
            raise InputError(_("Say whether this is a basal cell carcinoma, or that you cannot assess it."))
    elif name == "inform":
        given["photos"] = photos.posted_photos(request)
    was_open = case.referral.is_open
    result = ACTIONS[name].service(referral=case.referral, actor=case.user, **given)
    sent_too = name != "send" and was_open and case.referral.answered_at
    messages.success(request, f"{ACTIONS[name].done} {ACTIONS['send'].done}" if sent_too else ACTIONS[name].done)
    if isinstance(result, Receipt):
        photos.warn_of_rejections(request, result)


def _findings(case: ReferralCase) -> dict[str, Any]:
    concerns_bcc = selectors.oversees_clinic(case.user) or any(map(is_about_bcc, case.opinions))
    rows = agreement_of(case.opinions) if concerns_bcc else []  # the referrer would take them for findings
    differ = {_("Diagnosis"): diagnoses_differ(case.opinions), _("Outcome"): outcomes_differ(case.opinions)}
    return {
        "case": case,
        "referral": case.referral,
        "agreement": rows,
        "differing": [title for title, differs in differ.items() if differs],
        "differing_criteria": [row.title for row in rows if row.differs and row.key != CLINIC_PROTOCOL.diagnosis],
        "diagnoses_differ": diagnoses_differ(case.opinions),
        "outcomes_differ": outcomes_differ(case.opinions),
        "disputed": disputed(case.opinions),
        "alarms": [opinion for opinion in case.opinions if opinion.urgent],
        "conversation": [event for event in case.timeline if event.step in (*QUESTIONS, Step.INFORMED)],
    }


def _earlier(case: ReferralCase) -> list[ReferralCase]:
    earlier = [ReferralCase(case.user, referral) for referral in case.earlier]
    viewing.record_summaries(case.user, earlier)
    return earlier


def _note_to_colleague(case: ReferralCase) -> str:
    if case.consultation is None:
        return ""
    asked = (e for e in case.timeline if e.step == Step.CONSULTED and e.at >= case.consultation.asked_at)
    return next((event.text for event in asked), "")


@never_cache
def reply_page(request: HttpRequest, number: int) -> HttpResponse:
    case = selectors.case_for(user_of(request), number)
    if case.reply is None:
        return redirect("case", number)
    viewing.record_view(case)
    return render(request, "clinic/reply.html", _findings(case))
