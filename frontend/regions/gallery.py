"""Marks laid over their pictures, the least alike first."""

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _

from annotations.regions import selectors
from annotations.regions.selectors import Feature
from annotations.studies.selectors import Access, images_for
from concordance.report import regions
from frontend.pages import study_page
from frontend.results.live import live_page

PAGE_SIZE = 24
LAYERS = {"raters": _("Each rater"), "consensus": _("The consensus"), "votes": _("Heat map of votes")}
ORDERS = {"disagreement": _("Least alike first"), "agreement": _("Most alike first"), "number": _("By image")}


class ViewForm(forms.Form):
    """A value that is not offered gives the default."""

    question = forms.ChoiceField(label=_("Feature"), required=False)
    layer = forms.ChoiceField(label=_("Show"), choices=list(LAYERS.items()), required=False)
    order = forms.ChoiceField(label=_("Order"), choices=list(ORDERS.items()), required=False)


@study_page("sees_results", unblinds=True)
def gallery(request: HttpRequest, access: Access) -> HttpResponse:
    protocol, fresh, form = access.study.protocol, selectors.freshness(access.study), ViewForm(request.GET)
    form.fields["question"].choices = [("", _("Any")), *((each.key, each.title) for each in protocol.drawn)]  # type: ignore[attr-defined]
    form.is_valid()
    chosen = form.cleaned_data
    found = selectors.overlaps_for(
        access, question=chosen.get("question", ""), order=chosen.get("order") or "disagreement"
    )
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    tiles = [(row, protocol.question(row.question), selectors.position_of(access.study, row.question)) for row in page]
    context = {"form": form, "layer": chosen.get("layer") or "raters", "page": page, "tiles": tiles}
    return live_page(request, access, "regions/gallery.html", fresh, **context)


@study_page("sees_results", unblinds=True)
def feature(request: HttpRequest, access: Access, number: int, position: int) -> HttpResponse:
    image, fresh = get_object_or_404(images_for(access), number=number), selectors.freshness(access.study)
    asked, features = selectors.drawn_question(access.study, position), selectors.features_on(image)
    shown = next(each for each in features if each.question == asked)
    names = selectors.rater_names(access)
    raters = {str(member): f"{place} · {names[member]}" for place, member in enumerate(sorted(shown.masks), start=1)}
    context = {
        "image": image,
        "feature": shown,
        "others": [each for each in features if each.masks or each is shown],
        "panels": _panels(shown),
        "raters": list(raters.values()),
        "table": shown.overlap and regions.marks_table(shown.overlap, raters),
    }
    return live_page(request, access, "regions/feature.html", fresh, **context)


def _panels(shown: Feature) -> list[tuple[str, object]]:
    """The layers that it has, with their titles."""
    overlap = shown.overlap
    offered = [
        ("raters", LAYERS["raters"], overlap),
        ("votes", LAYERS["votes"], overlap),
        (
            "majority",
            _("Majority")
            if overlap and overlap.majority_pixels
            else _("No majority: no part was drawn by most of them"),
            overlap,
        ),
        ("staple", _("STAPLE"), overlap and overlap.staple_pixels is not None),
        ("consensus", _("Adjudicated"), shown.decision),
    ]
    return [(layer, title) for layer, title, has in offered if has]
