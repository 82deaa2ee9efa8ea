"""Group pictures into cases, and change the pictures of one."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotations.studies import fields, selectors
from annotations.studies.models import Case, Study
from annotations.studies.selectors import Access
from annotations.studies.services import grouping
from annotations.studies.services.revisions import locked
from frontend.forms import posted, refusals_on
from frontend.pages import outcome, study_page
from frontend.writes.seen import Facts, Seen

MOST_SHOWN = 20


class GroupingForm(forms.Form):
    field = forms.ChoiceField(label=_("Pictures of one case have the same"), required=False)
    pattern = forms.CharField(
        label=_("Pattern of their names"),
        max_length=200,
        required=False,
        initial="{case}_{kind}",
        help_text=_("{case}_{kind} groups L7_derm and L7_clinical as L7. {case}-* groups L7-1 and L7-2."),
    )
    kind_field = forms.ChoiceField(label=_("Field that gives each picture's kind"), required=False)
    even_if_reserved = forms.BooleanField(
        label=_("Also those that a rater has open. A reading that is on its way is then lost."), required=False
    )

    def __init__(self, data: object, study: Study) -> None:
        super().__init__(data)  # type: ignore[arg-type]
        private = [(name, fields.title_of(name)) for name in fields.case_fields(study) if name not in fields.STANDARD]
        self.fields["field"].choices = [("", _("Part of their name")), ("lesion", _("Lesion")), *private]  # type: ignore[attr-defined]
        self.fields["kind_field"].choices = [("", _("None: keep their kinds")), *private]  # type: ignore[attr-defined]

    @property
    def rule(self) -> grouping.Rule:
        hidden = "pattern" if self.cleaned_data["field"] else "kind_field"
        return grouping.Rule(**{name: value for name, value in self.cleaned_data.items() if name != hidden})


def _facts(planned: grouping.Grouping) -> Facts:
    return {planned.digest: str(_("The images have changed. Look at what would be grouped again."))}


@study_page("manages", unblinds=True)
def group_pictures(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    form, planned = GroupingForm(request.GET or None, study), None
    if form.is_valid():
        with refusals_on(form):
            planned = grouping.plan_grouping(study, form.rule)
    if planned and request.method == "POST":
        with outcome(request), locked(study.pk) as fresh:
            facts = _facts(grouping.plan_grouping(fresh, form.rule))
            Seen(request.POST, facts).check(facts)
            done = grouping.group_cases(study=fresh, rule=form.rule, actor=access.user)
            messages.success(request, _("Cases made: %d.") % len(done.ready))
            if not done.left_for_later:
                return redirect("images", study.slug)
        return redirect(request.get_full_path())
    context = {
        "form": form,
        "planned": planned,
        "most": f":{MOST_SHOWN}",
        "seen": planned and Seen(None, _facts(planned)),
    }
    return TemplateResponse(request, "managing/grouping.html", context)


def picture_facts(image: Case) -> Facts:
    return {
        f"pictures {[(each.file_id, each.kind) for each in image.pictures.all()]}": str(_("Its pictures have changed."))
    }


@require_POST
@study_page("manages", unblinds=True)
def change_pictures(request: HttpRequest, access: Access, number: int) -> HttpResponse:
    image = get_object_or_404(selectors.images_for(access), number=number)
    with outcome(request, str(_("Saved."))), locked(access.study.pk):
        Seen(request.POST, picture_facts(image)).check(picture_facts(image))
        if posted(request, "split"):
            grouping.split_case(image=image, actor=access.user)
        else:
            grouping.set_kinds(image=image, kinds=request.POST.getlist("kind"), actor=access.user)
    return redirect("manage-image", access.study.slug, number)
