"""The publish tab: downloads, releases, and what changed between two."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotations.consensus.exports import require_pictures_learned
from annotations.consensus.formats import FORMATS
from annotations.consensus.selectors import result_summary
from annotations.consensus.soft_labels import one_hot_question
from annotations.errors import Conflict
from annotations.releases import selectors, services
from annotations.releases.changes import Changes, Listing, changes_or_job
from annotations.releases.models import Release
from annotations.releases.typed_text import TypedText, exclusion_reasons, mark_of
from annotations.studies.models import Study
from annotations.studies.near_duplicates import near_duplicate_groups
from annotations.studies.selectors import Access
from annotations.studies.services.studies import has_readings
from concordance.body_regions import coarse_site
from concordance.learning.splits import SPLITS
from concordance.report import cells
from concordance.report.language import clinical_term
from concordance.report.names import method_name
from concordance.report.table import Row, Table
from concordance.truth.inference import IMAGE_AIDED
from frontend.forms import refusals_on
from frontend.pages import study_page
from frontend.publishing import comparison
from frontend.writes.seen import Facts, Seen

PER_PAGE = 10
DOWNLOADS = (
    ("readings", "", _("Readings"), _("A row per current reading.")),
    ("readings", "?scope=counted", _("Counted readings"), _("Those that the statistics use.")),
    ("readings", "?scope=history", _("Every revision"), _("With training and exclusions.")),
    ("consensus", "", _("Consensus"), _("A row per image, with probabilities.")),
)
MASK_DOWNLOADS = {"zip": "api:masks-zip", "coco": "api:marks-json"}
MOST_SHOWN = 2000  # names or sites


class ReleaseForm(forms.ModelForm):
    """Each box is ticked to publish more, so a request that leaves one out publishes less."""

    keep_names = forms.BooleanField(
        label=_("Publish the images' own names"),
        help_text=_("Otherwise they become image-000001 and so on, and you keep the key."),
        required=False,
    )

    class Meta:
        model = Release
        fields = [name for name in services.OPTIONS if name != "rename_images"]
        widgets = {"description": forms.Textarea({"rows": 2})}
        help_texts = {
            "creator": _("Whom to cite."),
            "licence": _("A name or an address, such as CC-BY-4.0."),
            "include_images": _("Check that consent covers sharing them, and that none shows a name or a face."),
            "stratified": _("So that a rare criterion reaches the test set. Changing this draws the splits afresh."),
            "typed_sites": _("Otherwise each becomes a body region, or is left blank."),
        }

    def options(self) -> dict[str, Any]:
        options = dict(self.cleaned_data)
        return {"rename_images": not options.pop("keep_names"), **options}


def _carried_over(latest: Release | None) -> dict[str, Any]:
    """Typed names and sites are chosen afresh each time, since there may be new ones."""
    names = ("creator", "licence", "include_images", "validation_percent", "test_percent", "stratified")
    return {name: getattr(latest, name) for name in names} if latest else {"stratified": True}


def _facts(marks: Mapping[str, str]) -> Facts:
    sentences = {
        "wording": _("The title or the questions were edited."),
        "names": _("The images' names are no longer the same."),
        "sites": _("The typed sites are no longer the same."),
    }
    return {f"{kind} {mark}": str(sentences[kind]) for kind, mark in marks.items()}


def _check_seen(seen: Seen, published: Mapping[str, str], typed: TypedText) -> None:
    if not all(map(seen.included, _facts(published))):
        seen.check(_facts(typed.marks()), str(_("Read the text below again, then make the release.")))


def _why_not_exported(study: Study) -> str:
    try:
        if study.method == IMAGE_AIDED and (result := result_summary(study)):
            require_pictures_learned(study, result)
    except Conflict as refusal:
        return str(refusal)
    return ""


@study_page("manages", unblinds=True)
def publish(request: HttpRequest, access: Access) -> HttpResponse:
    study, releases = access.study, selectors.releases_for(access)
    form = ReleaseForm(request.POST or None, initial=_carried_over(releases.first()))
    typed = TypedText.of(study)
    seen = Seen(request.POST or None, _facts(typed.marks()))
    if form.is_valid():
        with refusals_on(form):
            check = partial(_check_seen, seen)
            services.request_release(study=study, actor=access.user, check_seen=check, **form.options())
            return redirect("publish", study.slug)
    reasons = exclusion_reasons(study)
    page = Paginator(releases, PER_PAGE).get_page(request.GET.get("page"))
    images = selectors.images_to_publish(study)
    unlearned = _why_not_exported(study)
    downloads: list[tuple[Any, Any, dict[str, str]]] = [
        (title, meaning, {kind: reverse(f"api:{name}-{kind}", args=[study.slug]) + query for kind in FORMATS})
        for name, query, title, meaning in DOWNLOADS
        if not (unlearned and name == "consensus")
    ]
    if not unlearned and (question := one_hot_question(study.protocol)):
        one_hot = {"csv": reverse("api:isic-csv", args=[study.slug])}
        downloads.append((_("ISIC layout"), _("A column for each answer to “%s”.") % question.title, one_hot))
    if study.protocol.drawn:
        masks = {kind: reverse(name, args=[study.slug]) for kind, name in MASK_DOWNLOADS.items()}
        downloads.append((_("Masks"), _("PNG files in a ZIP, or each rater's marks as COCO."), masks))
    context = {
        "form": form,
        "seen": seen,
        "names": Listing(len(typed.names), [{"text": name} for name in typed.names[:MOST_SHOWN]]),
        "sites": Listing(
            len(typed.sites), [{"text": site, "region": coarse_site(site)} for site in typed.sites[:MOST_SHOWN]]
        ),
        "reasons": reasons,
        "reasons_mark": mark_of(reasons),
        "near_duplicates": len(near_duplicate_groups(study)),
        "page": page,
        "releases": list(selectors.states_of(study, page).items()),
        "downloads": downloads,
        "unlearned": unlearned,
        "has_images": images.exists(),
        "has_readings": has_readings(study),
        "unlinked": images.filter(lesion="", patient="").count(),
        "pseudonyms": selectors.pseudonym_key(access),
    }
    return TemplateResponse(request, "publishing/publish.html", context)


def _answers_by_split(shown: Release) -> Table | None:
    if not (counted := shown.summary.get("answers_by_split")):
        return None
    protocol, rows = selectors.protocol_of(shown), []
    for each in counted:
        question = protocol.question(each["question"])
        title = (
            question.title if question.answers.are_yes_or_no else f"{question.title}: {clinical_term(each['answer'])}"
        )
        rows.append(Row(title, [cells.count(each["images"][split]) for split in SPLITS]))
    head = [_("Answer"), _("Train"), _("Validation"), _("Test")]
    untested = sum(any(each["images"].values()) and not each["images"]["test"] for each in counted)
    legend = _("Some answers have no image in the test split, so no model can be tested on them.")
    is_short = untested and shown.test_percent
    return Table(str(_("Positive images in each split.")), list(map(str, head)), rows, str(legend) if is_short else "")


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
    context: dict[str, Any] = {
        "release": shown,
        "state": selectors.state_of(shown),
        "method": method_name(shown.summary["method"]) if shown.built_at else "",
        "by_split": _answers_by_split(shown),
        "others": others,
        "changes": changes,
        "comparing": comparing,
    }
    if changes:
        context |= {
            "settings": list(comparison.setting_rows(changes)),
            "protocol_changes": list(comparison.protocol_sentences(changes)),
            "kappas": comparison.kappa_table(changes),
            "tables": comparison.image_tables(changes, selectors.protocol_of(shown)),
        }
    return TemplateResponse(request, "publishing/release.html", context)
