"""Start a new study from this one."""

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from annotations.studies.rounds import rounds_of
from annotations.studies.selectors import Access
from annotations.studies.services import copying
from frontend.forms import refusals_on
from frontend.pages import study_page


class CopyForm(forms.Form):
    title = forms.CharField(label=_("Title of the copy"), max_length=200)
    with_images = forms.BooleanField(
        label=_("With its images, their details and their reference results"), required=False
    )
    with_team = forms.BooleanField(label=_("With its team"), required=False)


@study_page("manages")
def copy_study(request: HttpRequest, access: Access) -> HttpResponse:
    if not access.user.may_create_studies:
        raise PermissionDenied(_("Ask an admin for the right to create studies."))
    form = CopyForm(request.POST or None, initial={"title": (_("Copy of %s") % access.study.title)[:200]})
    if form.is_valid():
        with refusals_on(form):
            copy = copying.copy_study(study=access.study, actor=access.user, **form.cleaned_data)
            messages.success(request, _("This is the copy. It has no readings, so its questions can still change."))
            if len(rounds_of(copy)) < len(rounds_of(access.study)):
                messages.warning(request, _("Rounds that show votes or a model, or were imported, need adding again."))
            return redirect("study", copy.slug)
    return TemplateResponse(request, "managing/copy_study.html", {"form": form})
