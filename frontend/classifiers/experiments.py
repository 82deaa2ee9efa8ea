"""A study's AI tab: start an experiment, and read its results."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from annotations.classifiers import plans, selectors, services
from annotations.studies.selectors import Access
from concordance.learning.backbone import extra_is_installed
from frontend.classifiers import summaries
from frontend.classifiers.forms import DifferencesForm, PlanForm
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
        differing = selectors.disagreements(found)
        context |= {
            **summaries.summarise(found, list(selectors.models_for(access).filter(experiment=found))),
            "differing": differing.count(),
            "tested": selectors.tested_images(found).count(),
            "images": [summaries.image_tile(found, row) for row in differing[:IMAGES_IN_SUMMARY]],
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
    context = {
        "experiment": found,
        "titles": summaries.titles(found),
        "form": form,
        "page": page,
        "images": [summaries.image_tile(found, row) for row in page],
    }
    return TemplateResponse(request, "classifiers/differences.html", context)


@study_page("manages", unblinds=True)
def model_card(request: HttpRequest, access: Access, number: int, side: str) -> HttpResponse:
    model = get_object_or_404(selectors.models_for(access), experiment__number=number, side=side)
    card = model.card
    questions = [
        {
            "label": question.title,
            "colour": card["settings"]["colour"],
            **card["questions"][question.key],
            **card["test"][question.key],
        }
        for question in model.protocol.questions
    ]
    coloured = [question["label"] for question in questions if question["colour"]]
    context = {"model": model, "card": card, "questions": questions, "coloured": coloured}
    return TemplateResponse(request, "classifiers/card.html", context)
