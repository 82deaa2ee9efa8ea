"""Import marks that were drawn elsewhere."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from annotations.regions import selectors, uploads
from annotations.studies.selectors import Access
from frontend.forms import refusals_on
from frontend.pages import study_page

JOBS_SHOWN = 5


class MarksForm(forms.Form):
    unknown = forms.ChoiceField(
        label=_("Features that the study does not draw"),
        choices=[
            ("refuse", _("Stop, and name them")),
            ("add", _("Add them to the study")),
            ("ignore", _("Leave them out")),
        ],
    )


@study_page("manages")
def marks(request: HttpRequest, access: Access) -> HttpResponse:
    form = MarksForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            files, dry_run = request.FILES.getlist("files"), request.POST.get("action") != "import"
            uploads.upload_marks(
                study=access.study, files=files, actor=access.user, dry_run=dry_run, **form.cleaned_data
            )
            return redirect("import-marks", access.study.slug)
    return TemplateResponse(
        request, "regions/import.html", {"form": form, "jobs": selectors.imports_for(access)[:JOBS_SHOWN]}
    )
