"""Sets of cases, and the panels that read them."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from annotations.studies import fields
from annotations.studies.models import Member, Panel, Study
from annotations.studies.selectors import Access
from annotations.studies.services import panels
from annotations.studies.services.revisions import locked
from frontend.forms import posted, refusals_on
from frontend.pages import outcome, study_page
from frontend.writes.seen import Facts, Seen


class SetsForm(forms.Form):
    field = forms.ChoiceField(label=_("Make sets"), required=False)
    count = forms.IntegerField(label=_("How many, if at random"), initial=2, required=False)

    def __init__(self, data: Any, study: Study) -> None:
        super().__init__(data)
        by_field = [
            (name, _("By %s") % fields.title_of(name))
            for name, values in fields.examples_of(study, 1).items()
            if values
        ]
        self.fields["field"].choices = [("", _("At random")), *by_field]  # type: ignore[attr-defined]


def _with_other_panel(rater: Member, own: Panel | None) -> str:
    is_elsewhere = rater.panel not in (None, own)
    return _("%(name)s (now in %(panel)s)") % {"name": rater.name, "panel": rater.panel} if is_elsewhere else rater.name


class PanelForm(forms.Form):
    name = forms.CharField(label=_("Name of the panel"), max_length=panels.LONGEST_NAME)
    sets = forms.MultipleChoiceField(label=_("Reads the sets"), widget=forms.CheckboxSelectMultiple)
    raters = forms.TypedMultipleChoiceField(
        label=_("Raters"),
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("A rater whom you tick leaves any other panel."),
    )

    def __init__(self, data: Any, study: Study, sets: list[panels.CaseSet], own: Panel | None) -> None:
        raters = study.members.filter(is_rater=True).select_related("panel").order_by("name")
        initial = own and {
            "name": own.name,
            "sets": own.sets,
            "raters": [each.pk for each in raters if each.panel_id == own.pk],
        }
        super().__init__(data, initial=initial or None)
        self.fields["sets"].choices = [(each.name, each.name) for each in sets if each.name]  # type: ignore[attr-defined]
        self.fields["raters"].choices = [(each.pk, _with_other_panel(each, own)) for each in raters]  # type: ignore[attr-defined]


def _facts(study: Study) -> Facts:
    facts = {
        f"sets {[(each.name, each.cases) for each in panels.sets_of(study)]}": str(_("The sets of cases have changed."))
    }
    for each in study.panels.all():
        words = {
            "name": each.name,
            "sets": ", ".join(each.sets),
            "raters": ", ".join(sorted(map(str, each.members.all()))),
        }
        facts[f"panel {words}"] = _("“%(name)s” now reads %(sets)s, and has: %(raters)s.") % words
    return facts


@study_page("manages")
def panel_list(request: HttpRequest, access: Access, pk: int | None = None) -> HttpResponse:
    study, sets = access.study, panels.sets_of(access.study)
    own = None if pk is None else get_object_or_404(study.panels, pk=pk)
    sets_form, form = SetsForm(posted(request, "sets"), study), PanelForm(posted(request, "panel"), study, sets, own)
    seen = Seen(request.POST, _facts(study))
    if own and posted(request, "remove"):
        with (
            outcome(request, str(_("The panel is removed. Its raters now read every case."))),
            locked(study.pk) as fresh,
        ):
            seen.check(_facts(fresh))
            panels.remove_panel(panel=own, actor=access.user)
        return redirect("panels", study.slug)
    if sets_form.is_valid():
        with refusals_on(sets_form), locked(study.pk) as fresh:
            seen.check(_facts(fresh))
            if field := sets_form.cleaned_data["field"]:
                panels.sets_from_field(study=fresh, field=field, actor=access.user)
            else:
                panels.sets_at_random(study=fresh, count=sets_form.cleaned_data["count"] or 0, actor=access.user)
            return redirect("panels", study.slug)
    if form.is_valid():
        with refusals_on(form), locked(study.pk) as fresh:
            seen.check(_facts(fresh))
            panels.save_panel(study=fresh, panel=own, actor=access.user, **form.cleaned_data)
            return redirect("panels", study.slug)
    context = {"sets": sets, "sets_form": sets_form, "form": form, "own": own, "seen": seen}
    context |= {"panels": study.panels.prefetch_related("members"), "has_sets": any(each.name for each in sets)}
    return TemplateResponse(request, "managing/panels.html", context)
