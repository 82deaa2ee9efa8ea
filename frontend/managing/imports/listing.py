"""Drop a table, and see those that wait or were imported."""

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from annotations.studies import selectors
from annotations.studies.imports import drafts
from annotations.studies.imports.purposes import purposes
from annotations.studies.selectors import Access
from frontend.forms import refusals_on
from frontend.managing.imports import sentences
from frontend.pages import study_page

IMPORTS_PER_PAGE = 25


class TableForm(forms.Form):
    file = forms.FileField(
        label=_("CSV or Excel file"), widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx,.xlsm,.json"})
    )


@study_page("manages")
def tables(request: HttpRequest, access: Access) -> HttpResponse:
    form = TableForm(request.POST, request.FILES) if request.method == "POST" else TableForm()
    if form.is_valid():
        with refusals_on(form, "file"):
            draft = drafts.start_draft(study=access.study, file=form.cleaned_data["file"], actor=access.user)
            return redirect("import-draft", access.study.slug, draft.pk)
    page = Paginator(selectors.imports_for(access), IMPORTS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "form": form,
        "waiting": drafts.drafts_for(access).defer("preview", "chosen").select_related("import_job"),
        "page": page,
        "past": [(record, purposes[record.purpose].title, sentences.of_import(record)) for record in page],
    }
    return TemplateResponse(request, "managing/imports/list.html", context)
