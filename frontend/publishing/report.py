"""The report: one HTML file that asks nothing of any server, and its figures as SVG files."""

import io
import zipfile

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from annotations.accounts.services import audit
from annotations.jobs.models import Job
from annotations.releases.typed_text import exclusion_reasons, mark_of
from annotations.studies.selectors import Access
from frontend.pages import study_page
from frontend.publishing.rendering import EXPORTED, Rendered, query_for, report_or_job


class MadeForm(forms.Form):
    made = forms.IntegerField()


def _report(request: HttpRequest, access: Access, form: str) -> Rendered | HttpResponse:
    """Or, while a job makes it, the page on which to wait."""
    study, real_names = access.study, request.GET.get("names") == "1"
    reasons = request.GET.get("reasons", "")  # the mark of those that the manager saw
    if reasons and reasons != mark_of(exclusion_reasons(study)):
        messages.error(request, _("The reasons for exclusions changed after you opened the page. Read them again."))
        return redirect("publish", study.slug)
    asked = MadeForm(request.GET)
    made = asked.cleaned_data["made"] if asked.is_valid() else None
    report = report_or_job(study, real_names=real_names, reasons=reasons, made=made)
    if isinstance(report, Job):
        if report.pk != made:
            return redirect(reverse("report", args=[study.slug]) + query_for(real_names, reasons, report.pk))
        return TemplateResponse(request, "publishing/report_waiting.html", {"job": report}, status=202)
    audit(access.user, EXPORTED, study.subject, format=form, names=real_names, reasons=bool(reasons))
    return report


@study_page("manages", unblinds=True)
def page(request: HttpRequest, access: Access, download: bool = False) -> HttpResponse:
    report = _report(request, access, "html")
    if isinstance(report, HttpResponse):
        return report
    response = HttpResponse(report["file"] if download else report["page"])
    response["Content-Security-Policy"] = f"{report['policy']}; frame-ancestors 'none'"
    response["Content-Disposition"] = content_disposition_header(download, f"{access.study.slug}-report.html") or ""
    return response


@study_page("manages", unblinds=True)
def figure_files(request: HttpRequest, access: Access) -> HttpResponseBase:
    report, content = _report(request, access, "svg"), io.BytesIO()
    if isinstance(report, HttpResponse):
        return report
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, svg in report["figures"].items():
            archive.writestr(name, svg)
    content.seek(0)
    return FileResponse(content, as_attachment=True, filename=f"{access.study.slug}-figures.zip")
