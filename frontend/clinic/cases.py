"""One case, and what is done on its page."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from annotations.referrals import selectors
from annotations.referrals.agreement import agreement_of, diagnoses_differ, outcomes_differ
from annotations.referrals.letters import QUESTIONS, particulars_of
from annotations.referrals.models import Concern, State, Step
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.services import cases, viewing
from annotations.referrals.services.referring import Receipt
from concordance.protocol.shipped.clinic import CLINIC_PROTOCOL
from frontend.clinic import photos, signing
from frontend.clinic.actions import ACTIONS, form_for, offered
from frontend.clinic.criteria import group_fields
from frontend.clinic.diagnoses import search_list
from frontend.forms import refusals_on
from frontend.pages import user_of
from frontend.writes.once import note_refusal
from frontend.writes.seen import Facts, Seen


@never_cache
def case_page(request: HttpRequest, number: int) -> HttpResponse:
    case = selectors.case_for(user_of(request), number)
    if request.method != "POST":
        return _page(request, case, {}, {})
    name = request.POST.get("action", "")
    if name not in ACTIONS:
        raise BadRequest
    form, seen = form_for(name, case, request.POST), Seen(request.POST, _facts(name, case))
    if "edit" in request.POST:  # back from the letter
        note_refusal()
    elif form.is_valid():
        with refusals_on(form):
            if name in signing.SIGNING:
                return _sign(request, case, name, form)
            with _unchanged(case, name, seen):
                _act(request, case, name, form.cleaned_data)
            return photos.to_case(request, number)
    if photos.sent_by_script(request):
        return photos.refusal(form)
    if not form.fields:
        if form.errors:
            messages.error(request, " ".join(map(str, form.non_field_errors())))
        return redirect("case", number)
    # The form comes back with what was typed, even if the case has moved on and no longer offers it.
    return _page(request, selectors.case_for(case.user, number), {name: form}, {name: seen})


def _sign(request: HttpRequest, case: ReferralCase, name: str, form: forms.Form) -> HttpResponse:
    with cases.locked(case.referral):
        case = ReferralCase(case.user, case.referral)
        review = signing.review_of(case, name, form, request.POST)
        if review.is_approved_by(request.POST):
            _act(request, case, name, review.arguments)
            return redirect("case", case.referral.pk)
    return signing.review_page(request, case, name, review)


def _page(
    request: HttpRequest, case: ReferralCase, returned: dict[str, forms.Form], seen: dict[str, Seen]
) -> HttpResponse:
    viewing.record_view(case)
    seen = {name: Seen(None, _facts(name, case)) for name, action in ACTIONS.items() if action.rests_on} | seen
    shown = {name: form_for(name, case) for name in offered(case)} | returned
    context = {
        "can": dict.fromkeys(shown, True),
        "forms": shown,
        "seen": seen,
        "stale": any(each.is_stale for each in seen.values()),
        "refused": next((form for form in returned.values() if form.errors), None),
        "groups": group_fields(request.POST if "sign" in returned else QueryDict()) if case.has_dermoscopy else [],
        "diagnoses": search_list() if shown.keys() & {"sign", "addendum", "biopsy"} else None,
        "kinds": photos.KINDS_OFFERED,
        "particulars": particulars_of(case),
        "earlier": _earlier(case),
        "note_to_colleague": _note_to_colleague(case),
        "disputed": Concern.DISPUTED in case.concerns,
        "held_back": case.referral.is_open and any(event.step == Step.HELD_BACK for event in case.timeline),
        "studies": selectors.study_images_showing(case.referral).present().values("study").distinct().count(),
    }
    if selectors.study_images_of(case.referral).present().exists():
        context["closing_warning"] = _(
            "This case is in a study. Closing it erases it there for good, with its readings and the releases that "
            "hold it."
        )
        context["photo_warning"] = _(
            "This case is in a study. A photo that was drawn is erased there for good, with its readings and the "
            "releases that hold it."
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


def _act(request: HttpRequest, case: ReferralCase, name: str, given: dict[str, Any]) -> None:
    if name == "inform":
        given = {**given, "photos": photos.posted_photos(request)}
    sent = case.referral.letters.exclude(number=None)
    sent_before = sent.count()
    result = ACTIONS[name].service(referral=case.referral, actor=case.user, **given)
    sent_too = _("The reply has been sent.") if sent.count() > sent_before else ""
    messages.success(request, f"{ACTIONS[name].done} {sent_too}".strip())
    if isinstance(result, Receipt):
        photos.warn_of_rejections(request, result)


def _findings(case: ReferralCase) -> dict[str, Any]:
    rows = agreement_of(case.opinions) if selectors.oversees_clinic(case.user) else []  # not findings for a referrer
    differ = {_("the diagnosis"): diagnoses_differ(case.opinions), _("the plan"): outcomes_differ(case.opinions)}
    shown = case.reply or case.own_opinion
    return {
        "case": case,
        "referral": case.referral,
        "shown": shown,
        "others": [opinion for opinion in case.opinions if opinion != shown],
        "agreement": [(row, list(zip(row.answers, row.asked, strict=True))) for row in rows],
        "differing": [title for title, differs in differ.items() if differs],
        "same_diagnosis": len({opinion.statement.diagnosis.identity for opinion in case.opinions}) == 1,
        "differing_criteria": [row.title for row in rows if row.differs and row.key != CLINIC_PROTOCOL.diagnosis],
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
