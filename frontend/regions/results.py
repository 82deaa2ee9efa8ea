"""Agreement on where features lie."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from annotations.consensus.selectors import statistics_for
from annotations.regions import selectors
from annotations.studies.models import Study
from annotations.studies.selectors import Access
from concordance.report import regions
from frontend.pages import study_page
from frontend.results.live import Status, live_page


def gallery_url(study: Study, key: str) -> str:
    return reverse("regions-gallery", args=[study.slug], query={"question": key})


@never_cache
@study_page("sees_results", unblinds=True)
def version(request: HttpRequest, access: Access) -> JsonResponse:
    return JsonResponse({"version": Status.of(access.study, selectors.freshness(access.study)).version})


@study_page("sees_results", unblinds=True)
def summary(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    fresh, found = selectors.freshness(study), selectors.agreement_for(access)
    table = regions.features_table(
        found,
        regions.presence_kappas(statistics_for(access)[0]),
        details=lambda key: reverse("regions-question", args=[study.slug, selectors.position_of(study, key)]),
        images=lambda key: gallery_url(study, key),
    )
    context = {"sentences": regions.sentences(found), "table": table, "figure": regions.features_figure(found)}
    return live_page(request, access, "regions/summary.html", fresh, **context)


@study_page("sees_results", unblinds=True)
def question(request: HttpRequest, access: Access, position: int) -> HttpResponse:
    asked, fresh = selectors.drawn_question(access.study, position), selectors.freshness(access.study)
    found, images = selectors.agreement_for(access).questions[asked.key], gallery_url(access.study, asked.key)
    return live_page(
        request,
        access,
        "regions/question.html",
        fresh,
        asked=asked,
        position=position,
        images_url=images,
        overlap=regions.overlap_sentence(_("Raters who both marked it"), found),
        consensus=regions.consensus_sentence(found),
        pairs=found.rater_pairs and regions.pairs_table(found, images),
        sensitivity=found.sensitivity and regions.sensitivity_table(found),
    )
