"""Start a fit of the ability models, and read it."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotations.ability import figures, selectors, services
from annotations.ability.models import Assessment
from annotations.studies.models import Reference
from annotations.studies.selectors import Access
from concordance.ability import is_installed
from concordance.ability.extra import HOW_TO_INSTALL
from concordance.ability.leads import has_leads
from frontend.ability import displays
from frontend.ability.forms import CompareForm, StartForm
from frontend.forms import refusals_on
from frontend.pages import outcome, study_page

CASES_SHOWN = 5


@study_page("manages", unblinds=True)
def assessments(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    has_reference = Reference.objects.filter(image__study=study, image__is_training=False, is_current=True).exists()
    form = StartForm(request.POST or None, protocol=study.protocol, has_reference=has_reference)
    if form.is_valid():
        with refusals_on(form):
            started = services.start_assessment(study=study, actor=access.user, **form.options())
            return redirect("assessment", study.slug, started.pk)
    fits = [(each, selectors.fit_of(each) if each.fits.all() else None) for each in selectors.assessments_for(access)]
    context = {"form": form, "assessments": fits, "how_to_install": "" if is_installed() else HOW_TO_INSTALL}
    return TemplateResponse(request, "ability/assessments.html", context)


@study_page("manages", unblinds=True)
def assessment(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    found = selectors.assessment_for(access, pk)
    results = _results(request, access, found) if found.fits.all() else {}
    return TemplateResponse(request, "ability/assessment.html", {"assessment": found, **results})


def _results(request: HttpRequest, access: Access, found: Assessment) -> dict[str, Any]:
    ability = selectors.summary_of(found, request.GET.get("model")).ability
    form = CompareForm({key: request.GET[key] for key in CompareForm.base_fields if key in request.GET}, ability)
    context = {"summary": selectors.Summary(found, ability, form.probability), "ability": ability}
    if not ability.score.converged:
        return context
    comparison = None
    if form.is_valid():
        with refusals_on(form):
            a, b, true_class = (form.cleaned_data[name] for name in ("a", "b", "true_class"))
            comparison = displays.comparison(ability, a, b, true_class, form.probability)
    # Among raters who cannot be told apart there is no stronger half.
    discriminating = ability.most_discriminating(CASES_SHOWN) if has_leads(ability, form.probability) else []
    return context | {
        "form": form,
        "comparison": comparison,
        "matrices": displays.matrices(ability),
        "theta_forests": figures.forests(ability, "theta"),
        "hardest": displays.case_tiles(access, ability, ability.hardest(CASES_SHOWN)),
        "discriminating": displays.case_tiles(access, ability, discriminating),
    }


@study_page("manages")
@require_POST
def delete(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    with outcome(request, _("The fit was deleted.")):
        services.delete_assessment(assessment=selectors.assessment_for(access, pk), actor=access.user)
    return redirect("ability", access.study.slug)
