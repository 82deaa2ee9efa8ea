"""Compare two label sets, and keep uploaded predictions."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotations.consensus import predictions, selectors
from annotations.consensus.comparing import compare_sources
from annotations.consensus.models import PredictionSet, Result
from annotations.consensus.sources import FINAL, Sources
from annotations.database import consistent_read
from annotations.studies.imports import drafts
from annotations.studies.progress import progress_of
from annotations.studies.selectors import Access
from concordance.agreement.comparison import Comparison
from concordance.errors import InputError
from concordance.from_json import from_json
from concordance.labels import is_anonymous
from concordance.report.comparison import Sides, images_not_compared
from concordance.report.names import source_name
from concordance.truth.inference import IMAGE_AIDED, methods_beside
from frontend.forms import refusals_on
from frontend.managing.imports.listing import TableForm
from frontend.pages import outcome, study_page
from frontend.results.links import links_of
from frontend.results.live import is_refresh, live_page


class PredictionsForm(TableForm):
    name = forms.CharField(
        label=_("Name"),
        max_length=PredictionSet.MAX_NAME_LENGTH,
        required=False,
        help_text=_("By default, the file's."),
    )


class PairForm(forms.Form):
    a = forms.ChoiceField(label=_("Compare"))
    b = forms.ChoiceField(label=_("With"))

    def __init__(self, chosen: dict[str, str], groups: list[tuple[Any, list[str]]]) -> None:
        super().__init__(initial=chosen)
        choices = [(title, [(source, source_name(source)) for source in group]) for title, group in groups if group]
        for field in self.fields.values():
            field.choices = choices  # type: ignore[attr-defined]


@study_page("sees_results", unblinds=True)
def compare(request: HttpRequest, access: Access) -> HttpResponse:
    upload = PredictionsForm()
    if request.method == "POST":
        access.require("manages")
        upload = PredictionsForm(request.POST, request.FILES)
        if upload.is_valid():
            with refusals_on(upload, "file"):
                draft = drafts.start_draft(
                    study=access.study, actor=access.user, purpose=predictions.Predictions.key, **upload.cleaned_data
                )
                # Without a fragment of its own, the browser would keep the form's.
                return redirect(reverse("import-draft", args=[access.study.slug, draft.pk], fragment="top"))
    with consistent_read():
        result, uploaded = selectors.result_for(access), list(predictions.predictions_for(access))
        context = _comparison(request, access, result, uploaded) if result else {}
    fresh = selectors.freshness(access.study, result)
    return live_page(request, access, "results/compare.html", fresh, upload=upload, uploaded=uploaded, **context)


def _comparison(request: HttpRequest, access: Access, result: Result, uploaded: list[PredictionSet]) -> dict[str, Any]:
    """Unless two are chosen: the newest predictions, or else the busiest rater, and the final consensus."""
    models = [f"predictions:{stored.name}" for stored in sorted(uploaded, key=lambda stored: stored.pk)]
    raters = [f"rater:{name}" for name in result.raters if not is_anonymous(name)]
    truths = [FINAL, *(f"consensus:{method}" for method in methods_beside(result.method)), "reference"]
    if not models and not raters:
        return {}
    busiest = [f"rater:{row.member.name}" for row in sorted(progress_of(access.study), key=lambda row: -row.done)]
    usual = [*(models[-2:] or [rater for rater in busiest if rater in raters][:1] or raters[:1]), FINAL]
    if len(models) == 1 and result.method == IMAGE_AIDED:
        usual[1] = "consensus:auto"  # a truth that a model helped to make would flatter this one
    a, b = (request.GET.get(side) or source for side, source in zip("ab", usual, strict=False))
    groups = [(_("Predictions"), models), (_("Ground truth"), truths), (_("Raters"), raters)]
    context = {"pair": PairForm({"a": a, "b": b}, groups), "a": a, "b": b}
    try:
        compared = compare_sources(Sources(access.study, result), a, b, wait=is_refresh(request))
    except InputError as error:
        return {**context, "nothing": str(error)}
    if compared is None:
        return {**context, "unfinished": True}
    comparison, sides = (
        from_json(Comparison, compared),
        Sides(source_name(a), source_name(b), links_of(access.study), a, b),
    )
    is_aided = result.method == IMAGE_AIDED and not {FINAL, f"consensus:{IMAGE_AIDED}"}.isdisjoint((a, b))
    context["flatters"] = is_aided and (a in models or b in models)
    return {**context, "comparison": comparison, "sides": sides, "left_out": images_not_compared(comparison, sides)}


@require_POST
@study_page("manages")
def remove(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    stored = get_object_or_404(predictions.predictions_for(access), pk=pk)
    with outcome(request, str(_("%s was removed.") % stored.name)):
        predictions.remove_predictions(predictions=stored, actor=access.user)
    return redirect("compare", access.study.slug)
