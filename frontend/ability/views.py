"""Start a fit of the ability models, and read it."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotations.ability import selectors, services
from annotations.ability.models import Assessment
from annotations.studies.selectors import Access, images_for
from concordance.ability import Ability, Case, compare_raters, is_installed
from concordance.ability.comparison import SCALES
from concordance.ability.extra import HOW_TO_INSTALL
from concordance.ability.leads import has_leads
from concordance.report.ability import figures, sentences, tables
from frontend.ability.forms import CompareForm, StartForm
from frontend.forms import refusals_on
from frontend.pages import outcome, study_page

CASES_SHOWN = 5


@study_page("manages", unblinds=True)
def assessments(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    form = StartForm(request.POST or None, protocol=study.protocol, has_reference=selectors.has_reference(study))
    if form.is_valid():
        with refusals_on(form):
            started = services.start_assessment(study=study, actor=access.user, **form.options())
            return redirect("assessment", study.slug, started.pk)
    fits = [(each, selectors.fit_of(each) if each.fits.all() else None) for each in selectors.assessments_for(access)]
    listed = [(each, fit, selectors.headline_of(fit) if fit else "") for each, fit in fits]
    context = {"form": form, "assessments": listed, "how_to_install": "" if is_installed() else _(HOW_TO_INSTALL)}
    return TemplateResponse(request, "ability/assessments.html", context)


@study_page("manages", unblinds=True)
def assessment(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    found = selectors.assessment_for(access, pk)
    results = _results(request, access, found) if found.fits.all() else {}
    return TemplateResponse(request, "ability/assessment.html", {"assessment": found, **results})


def _results(request: HttpRequest, access: Access, found: Assessment) -> dict[str, Any]:
    ability = selectors.summary_of(found, request.GET.get("model")).ability
    form = CompareForm({key: request.GET[key] for key in CompareForm.base_fields if key in request.GET}, ability)
    summary = selectors.Summary(found, ability, form.probability)
    context = {"summary": summary, "ability": ability, "models": tables.models(summary.ranking, ability.score.model)}
    if not ability.score.converged:
        return context
    comparison = None
    if form.is_valid():
        with refusals_on(form):
            a, b, true_class = (form.cleaned_data[name] for name in ("a", "b", "true_class"))
            comparison = _comparison(request, ability, a, b, true_class, form.probability)
    # Among raters who cannot be told apart there is no stronger half.
    discriminating = ability.most_discriminating(CASES_SHOWN) if has_leads(ability, form.probability) else []
    return context | {
        "form": form,
        "comparison": comparison,
        "matrices": tables.matrices(ability),
        "theta_forests": figures.forests(ability, "theta"),
        "hardest": _tiles(access, ability, ability.hardest(CASES_SHOWN)),
        "discriminating": _tiles(access, ability, discriminating),
    }


def _comparison(
    request: HttpRequest, ability: Ability, a: str, b: str, true_class: str, threshold: float
) -> dict[str, Any]:
    """One pair on both scales, and every pair on the same class."""

    def url(one: str, other: str) -> str:
        return f"?{urlencode(request.GET.dict() | {'a': one, 'b': other, 'true_class': true_class})}#compare"

    pairs = [compare_raters(ability, a, b, true_class, scale=scale, threshold=threshold) for scale in SCALES]
    return {
        "verdict": sentences.verdict(ability, pairs[0]),
        "plots": [(pair.scale, figures.posterior(ability, pair), sentences.difference(pair)) for pair in pairs],
        "every_pair": tables.every_pair(ability, true_class, threshold, url),
    }


def _tiles(access: Access, ability: Ability, cases: list[Case]) -> list[dict[str, Any]]:
    images = {image.name: image for image in images_for(access).filter(name__in=[case.image for case in cases])}
    return [{"case": case, "image": images.get(case.image), "truth": ability.class_names[case.truth]} for case in cases]


@study_page("manages")
@require_POST
def delete(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    with outcome(request, _("The fit was deleted.")):
        services.delete_assessment(assessment=selectors.assessment_for(access, pk), actor=access.user)
    return redirect("ability", access.study.slug)
