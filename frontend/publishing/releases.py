"""The publish tab: downloads, releases, and what changed between two."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotations.consensus.formats import FORMATS
from annotations.releases import selectors, services
from annotations.releases.catalogue import names_give_patients_away
from annotations.releases.changes import Changes, changes_or_job
from annotations.releases.models import Release
from annotations.studies.models import Study, StudyImage
from annotations.studies.selectors import Access
from annotations.studies.services.studies import has_readings
from frontend.forms import refusals_on
from frontend.pages import study_page
from frontend.results.names import method_name

PER_PAGE = 10
DOWNLOADS = (
    ("readings", "", _("Readings"), _("A row per current reading.")),
    ("readings", "?scope=counted", _("Counted readings"), _("Those that the statistics use.")),
    ("readings", "?scope=history", _("Every revision"), _("With training and exclusions.")),
    ("consensus", "", _("Consensus"), _("A row per image, with probabilities.")),
)
SETTING_NAMES = {
    "method": _("Method"),
    "anchor": _("Anchored on the reference"),
    "validation_percent": _("Validation (%)"),
    "test_percent": _("Test (%)"),
    "pictures": _("Pictures included"),
    "references": _("Images with a reference"),
    "rename_images": _("Numbers in place of names"),
    "licence": _("Licence"),
    "creator": _("Credit"),
}


class ReleaseForm(forms.ModelForm):
    class Meta:
        model = Release
        fields = services.OPTIONS
        widgets = {"description": forms.Textarea({"rows": 2})}
        help_texts = {
            "creator": _("Whom to cite."),
            "licence": _("A name or an address, such as CC-BY-4.0."),
            "include_images": _("Check that consent covers sharing them."),
            "rename_images": _("Tick this if a file name could identify a patient."),
        }


def _carried_over(study: Study, latest: Release | None) -> dict[str, Any]:
    initial = {name: getattr(latest, name) for name in services.OPTIONS if latest and name != "description"}
    return {**initial, "rename_images": initial.get("rename_images") or names_give_patients_away(study)}


@study_page("manages", unblinds=True)
def publish(request: HttpRequest, access: Access) -> HttpResponse:
    study, releases = access.study, selectors.releases_for(access)
    form = ReleaseForm(request.POST or None, initial=_carried_over(study, releases.first()))
    if form.is_valid():
        with refusals_on(form):
            services.request_release(study=study, actor=access.user, **form.cleaned_data)
            return redirect("publish", study.slug)
    page = Paginator(releases, PER_PAGE).get_page(request.GET.get("page"))
    images = StudyImage.objects.analysed().filter(study=study)
    downloads = [
        (title, meaning, {kind: reverse(f"api:{name}-{kind}", args=[study.slug]) + query for kind in FORMATS})
        for name, query, title, meaning in DOWNLOADS
    ]
    context = {
        "form": form,
        "page": page,
        "releases": list(selectors.states_of(study, page).items()),
        "downloads": downloads,
        "has_images": images.exists(),
        "has_readings": has_readings(study),
        "unlinked": images.filter(lesion="", patient="").count(),
        "pseudonyms": selectors.pseudonym_key(access),
    }
    return TemplateResponse(request, "publishing/publish.html", context)


@study_page("manages", unblinds=True)
def release(request: HttpRequest, access: Access, number: int) -> HttpResponse:
    releases = selectors.releases_for(access)
    shown = get_object_or_404(releases, number=number)
    others = list(releases.exclude(built_at=None).exclude(number=number))
    since = next((other for other in others if other.number < number), None)
    if asked := request.GET.get("since"):
        since = next((other for other in others if str(other.number) == asked), None)
        if since is None:
            raise Http404
    found = changes_or_job(since, shown) if since and shown.built_at else None
    changes, comparing = (found, None) if isinstance(found, Changes) else (None, found)
    context = {
        "release": shown,
        "state": selectors.state_of(shown),
        "method": method_name(shown.summary["method"]) if shown.built_at else "",
        "others": others,
        "changes": changes,
        "comparing": comparing,
        "settings": [(SETTING_NAMES[name], *pair) for name, pair in changes.settings.items()] if changes else [],
    }
    return TemplateResponse(request, "publishing/release.html", context)
