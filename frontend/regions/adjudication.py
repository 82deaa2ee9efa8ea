"""Accept or edit a consensus mask. On a training image, draw the model region."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from annotations.regions import selectors, services
from annotations.regions.selectors import Feature
from annotations.studies.marks import rle_of
from annotations.studies.models import Basis, Case, Study
from annotations.studies.selectors import Access, images_for
from annotations.studies.services.revisions import locked
from concordance.errors import InputError
from frontend.forms import refusals_on
from frontend.pages import study_page
from frontend.writes.seen import Facts, Seen

DECIDED, MARK = "decided", "mark-"
MARK_LETTERS = "ABCDE"  # with more raters, no single mark is offered


class SkipForm(forms.Form):
    skip = forms.IntegerField(required=False, min_value=0, max_value=2**31 - 1)


class MaskForm(forms.Form):
    """Besides a `Basis`, `basis` may name the standing decision or one rater's mark."""

    basis = forms.CharField()
    mask = forms.JSONField(required=False)
    reason = forms.CharField(max_length=services.MAX_REASON, required=False)


def _skipped(request: HttpRequest) -> int:
    form = SkipForm(request.GET)
    return (form.cleaned_data["skip"] or 0) if form.is_valid() else 0


@study_page("adjudicates", unblinds=True)
def queue(request: HttpRequest, access: Access) -> HttpResponse:
    study, waiting, skip = access.study, selectors.queue_for(access), _skipped(request)
    if row := waiting[skip : skip + 1].first():
        return redirect(f"{_url_of(study, row.image, row.question)}?skip={skip}")
    context = {"waiting": waiting.count(), "fresh": selectors.freshness(study), "last": _last_url(access)}
    return TemplateResponse(request, "regions/decide.html", context)


@study_page("adjudicates", unblinds=True)
def decide(request: HttpRequest, access: Access, number: int, position: int) -> HttpResponse:
    study, image = access.study, get_object_or_404(images_for(access), number=number)
    access.require("manages" if image.is_training else "adjudicates")
    question, data = selectors.drawn_question(study, position), request.POST.copy()
    if data.get("action") == "take-back":
        data.update({"basis": Basis.NONE, "reason": data.get("reason") or _("Taken back")})
    form, feature = MaskForm(data or None), selectors.feature_on(image, question)
    seen = Seen(data, _facts(feature))
    if form.is_valid():
        with refusals_on(form), locked(study.pk):
            feature = selectors.feature_on(image, question)
            seen.check(_facts(feature))
            messages.success(request, _store(access, feature, **form.cleaned_data))
            return redirect(_next_url(request, access, feature))
    offered = _offered(feature) | _typed(form)
    chosen = DECIDED if seen.is_stale and feature.decision else data.get("basis", "")
    context = {
        "feature": feature,
        "form": form,
        "seen": seen,
        "offered": offered,
        "choices": _choices(offered, chosen),
        "waiting": selectors.queue_for(access).count(),
        "in_queue": "skip" in request.GET,
        "last": None if image.is_training else _last_url(access),
        "next_skip": _skipped(request) + 1,
        "answer": selectors.final_answers(study, [number]).get(image.pk, {}).get(question.key),
    }
    return TemplateResponse(request, "regions/decide.html", context)


def _store(access: Access, feature: Feature, basis: str, mask: Any, reason: str) -> str:
    """Returns what to tell its author."""
    words = {"feature": feature.question.title, "number": feature.image.number}
    if basis == DECIDED and feature.decision:
        return _("%(feature)s on image %(number)d stays as decided.") % words
    if basis.startswith(MARK) and basis in (offered := _offered(feature)):
        basis, mask = Basis.DRAWN, offered[basis]
        if not feature.decision:  # replacing one needs its author's own reason
            reason = reason or _("Accepted one rater's mark")
    if basis not in Basis.values or (basis == Basis.DRAWN and not mask):
        raise InputError(_("Draw the mask first, or choose one."))
    chosen: dict[str, Any] = {"basis": basis, "mask": mask if basis == Basis.DRAWN else None, "reason": reason}
    services.decide_region(image=feature.image, question=feature.question.key, actor=access.user, **chosen)
    if basis == Basis.NONE:
        return _("The decision is taken back.")
    return _("%(feature)s on image %(number)d is saved.") % words


def _next_url(request: HttpRequest, access: Access, feature: Feature) -> str:
    if feature.image.is_training:
        return reverse("manage-image", args=[access.study.slug, feature.image.number])
    if "skip" in request.GET:
        return reverse("regions-queue", args=[access.study.slug], query={"skip": _skipped(request)})
    return request.path


def _last_url(access: Access) -> str | None:
    study, last = access.study, selectors.last_decision_by(access)
    return _url_of(study, last.image, last.question) if last else None


def _url_of(study: Study, image: Case, key: str) -> str:
    return reverse("decide-region", args=[study.slug, image.number, selectors.position_of(study, key)])


def _facts(feature: Feature) -> Facts:
    facts = {f"marks {feature.marks_digest}": _("The raters' marks have changed.")}
    if decision := feature.decision:
        facts[f"decision {decision.pk}"] = _("%s has decided it.") % decision.author.display_name
    return facts


def _offered(feature: Feature) -> dict[str, Any]:
    """By basis, each mask that is not empty."""
    overlay, offered = feature.overlay, {}
    if overlay:
        masks = {
            "majority": overlay.consensus("majority"),
            "staple": overlay.has_staple and overlay.consensus("staple"),
        }
        offered = {basis: mask.to_rle() for basis, mask in masks.items() if mask and mask.area}
    if 1 < len(feature.masks) <= len(MARK_LETTERS):  # by size, so that the order does not say whose each is
        by_size = sorted(feature.masks.values(), key=lambda mask: (mask.area, mask.edges.tobytes()))
        offered |= {MARK + letter: mask.to_rle() for letter, mask in zip(MARK_LETTERS, by_size, strict=False)}
    return ({DECIDED: rle_of(feature.decision)} if feature.decision else {}) | offered


def _typed(form: MaskForm) -> dict[str, Any]:
    """A form that comes back keeps what was drawn."""
    mask = form.cleaned_data.get("mask") if form.is_bound else None
    return {Basis.DRAWN.value: mask} if isinstance(mask, dict) and isinstance(mask.get("counts"), str) else {}


def _choices(offered: dict[str, Any], wanted: str) -> list[dict[str, Any]]:
    """No single rater's mark is ever chosen beforehand."""
    titles = {
        DECIDED: _("As decided"),
        "majority": _("The majority's mask"),
        "staple": _("STAPLE's mask"),
        "drawn": _("My own drawing"),
    }
    shown = list(dict.fromkeys([*offered, Basis.DRAWN.value]))
    chosen = wanted if wanted in shown else next(basis for basis in shown if basis in titles)
    return [
        {
            "basis": basis,
            "title": titles.get(basis) or _("Rater %s's mark") % basis.removeprefix(MARK),
            "checked": basis == chosen,
        }
        for basis in shown
    ]
