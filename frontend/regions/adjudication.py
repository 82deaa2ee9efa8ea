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
from frontend.forms import refusals_on
from frontend.pages import study_page
from frontend.writes.seen import Facts, Seen


class SkipForm(forms.Form):
    skip = forms.IntegerField(required=False, min_value=0, max_value=2**31 - 1)


class MaskForm(forms.Form):
    basis = forms.ChoiceField(choices=Basis.choices)
    mask = forms.JSONField(required=False)
    reason = forms.CharField(max_length=services.MAX_REASON, required=False)

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("basis") != Basis.DRAWN:
            data["mask"] = None
        elif not data.get("mask") and not self.errors:
            raise forms.ValidationError(_("Draw the mask first."))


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
            services.decide_region(image=image, question=question.key, actor=access.user, **form.cleaned_data)
            messages.success(
                request, _("%(feature)s on image %(number)d is saved.") % {"feature": question.title, "number": number}
            )
            return redirect(_next_url(request, access, feature))
    offered = _offered(feature) | _typed(form)
    context = {
        "feature": feature,
        "form": form,
        "seen": seen,
        "offered": offered,
        "choices": _choices(feature, offered, data.get("basis", "")),
        "waiting": selectors.queue_for(access).count(),
        "in_queue": "skip" in request.GET,
        "last": None if image.is_training else _last_url(access),
        "next_skip": _skipped(request) + 1,
        "answer": selectors.final_answers(study, [number]).get(image.pk, {}).get(question.key),
    }
    return TemplateResponse(request, "regions/decide.html", context)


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
    return reverse("decide-region", args=[study.slug, image.number, study.protocol.index(key) + 1])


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
    return offered | ({Basis.DRAWN.value: rle_of(feature.decision)} if feature.decision else {})


def _typed(form: MaskForm) -> dict[str, Any]:
    """A form that comes back keeps what was drawn."""
    mask = form.cleaned_data.get("mask") if form.is_bound else None
    return {Basis.DRAWN.value: mask} if isinstance(mask, dict) and isinstance(mask.get("counts"), str) else {}


def _choices(feature: Feature, offered: dict[str, Any], posted: str) -> list[dict[str, Any]]:
    own = _("The mask as decided, or my edit") if feature.decision else _("My own drawing")
    titles = {"majority": _("The majority's mask"), "staple": _("STAPLE's mask"), "drawn": own}
    shown = [basis for basis in titles if basis in offered or basis == Basis.DRAWN]
    chosen = posted if posted in shown else Basis.DRAWN if feature.decision else shown[0]
    return [{"basis": basis, "title": titles[basis], "checked": basis == chosen} for basis in shown]
