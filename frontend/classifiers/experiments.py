"""A study's AI tab: start an experiment, and read its results."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from annotations.classifiers import plans, selectors, services
from annotations.studies.selectors import Access
from concordance.learning.backbone import extra_is_installed
from concordance.report import learning
from concordance.report.comparison import Sides
from frontend.classifiers.forms import DifferencesForm, PlanForm
from frontend.classifiers.summary import DifferenceLinks, Summary, image_tile, results_of, titles
from frontend.forms import refusals_on
from frontend.pages import study_page

IMAGES_PER_PAGE = 24
IMAGES_IN_SUMMARY = 8


@study_page("manages")
def experiments(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    form = PlanForm(study, request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            started = services.start_experiment(study=study, plan=plans.Plan(**form.cleaned_data), actor=access.user)
            return redirect("experiment", study.slug, started.number)
    context = {
        "form": form,
        "installed": extra_is_installed(),
        "page": Paginator(selectors.experiments_for(access).defer("results"), 20).get_page(request.GET.get("page")),
        "ungrouped": not study.images.exclude(lesion="", patient="").exists(),
    }
    return TemplateResponse(request, "classifiers/experiments.html", context)


@study_page("manages", unblinds=True)
def experiment(request: HttpRequest, access: Access, number: int) -> HttpResponse:
    found = get_object_or_404(selectors.experiments_for(access), number=number)
    context: dict[str, object] = {"experiment": found, "job": found.job}
    if found.results:
        summary, differing = Summary(found, selectors.models_of(found)), selectors.disagreements(found)
        context |= {
            "summary": summary,
            "results": summary.results,
            "titles": titles(found),
            "sides": Sides(links=DifferenceLinks(reverse("experiment-images", args=[access.study.slug, number]))),
            "differing": differing.count(),
            "tested": selectors.tested_images(found).count(),
            "images": [image_tile(summary.results, row) for row in differing[:IMAGES_IN_SUMMARY]],
        }
    return TemplateResponse(request, "classifiers/experiment.html", context)


@study_page("manages", unblinds=True)
def differences(request: HttpRequest, access: Access, number: int) -> HttpResponse:
    found = get_object_or_404(selectors.experiments_for(access), number=number)
    if not found.results:
        return redirect("experiment", access.study.slug, number)
    form = DifferencesForm(found, request.GET)
    rows = selectors.disagreements(found, **form.cleaned_data) if form.is_valid() else found.images.none()
    page = Paginator(rows, IMAGES_PER_PAGE).get_page(request.GET.get("page"))
    results = results_of(found)
    context = {
        "experiment": found,
        "titles": titles(found),
        "form": form,
        "page": page,
        "images": [image_tile(results, row) for row in page],
    }
    return TemplateResponse(request, "classifiers/differences.html", context)


@study_page("manages", unblinds=True)
def model_card(request: HttpRequest, access: Access, number: int, side: str) -> HttpResponse:
    model = get_object_or_404(selectors.models_for(access), experiment__number=number, side=side)
    card, measures = model.card, model.measures
    labels = {question.key: question.title for question in model.protocol.questions}
    coloured = [label for key, label in labels.items() if measures.questions[key].colour or card["settings"]["colour"]]
    context = {"model": model, "card": card, "table": learning.card(measures, labels), "coloured": coloured}
    return TemplateResponse(request, "classifiers/card.html", context)
