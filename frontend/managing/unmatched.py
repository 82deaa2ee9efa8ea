"""The names that an upload or a table left without their other half."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse

from annotations.studies import selectors
from annotations.studies.selectors import Access
from frontend.managing.images import open_drafts, upload_jobs
from frontend.pages import study_page

PAGE_SIZE = 200


class PageForm(forms.Form):
    after = forms.IntegerField(min_value=0, max_value=2**63 - 1)


@study_page("manages", unblinds=True)
def upload_report(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    job = get_object_or_404(upload_jobs(access), pk=pk, result__isnull=False)
    return TemplateResponse(request, "managing/upload.html", {"job": job, "drafts": open_drafts(access)})


@study_page("manages", unblinds=True)
def waiting_rows(request: HttpRequest, access: Access) -> HttpResponse:
    form = PageForm(request.GET)
    after = form.cleaned_data["after"] if form.is_valid() else 0
    rows = list(selectors.waiting_rows(access.study).filter(pk__gt=after)[: PAGE_SIZE + 1])
    next_after = rows[PAGE_SIZE - 1].pk if len(rows) > PAGE_SIZE else None
    return TemplateResponse(request, "managing/waiting_rows.html", {"rows": rows[:PAGE_SIZE], "next_after": next_after})
