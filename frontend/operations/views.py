import shutil
from datetime import date
from typing import Any

from django import forms
from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from annotations.accounts import trail
from annotations.accounts.services import audit
from annotations.jobs import presence
from annotations.jobs.selectors import failed_jobs, jobs_under_way
from concordance.errors import InputError
from concordance.tables import csv_chunks
from frontend.operations import vitals
from frontend.pages import admin_page, user_of

PAGE_SIZE = 100
MOST_JOBS = 25
LOW_DISK_BYTES = 2 * 10**9
WORKERS = {
    "live": (_("Live worker"), _("Keeps results current.")),
    "long": (_("Long worker"), _("Runs imports, fits, training, releases and mail.")),
    "scheduler": (_("Scheduler"), _("Wakes jobs whose message was lost.")),
}


class DayField(forms.DateField):
    widget = forms.DateInput({"type": "date", "min": "1970-01-01", "max": "2999-12-31"})

    def validate(self, value: date | None) -> None:
        if value and not 1970 <= value.year <= 2999:
            raise forms.ValidationError(self.error_messages["invalid"])


class SearchForm(forms.Form):
    text = forms.CharField(label=_("Any text"), max_length=200, required=False)
    person = forms.CharField(label=_("Done by"), max_length=150, required=False)
    action = forms.CharField(label=_("Action"), max_length=60, required=False)
    subject = forms.CharField(label=_("Subject"), max_length=200, required=False)
    since = DayField(label=_("From"), required=False)
    until = DayField(label=_("To"), required=False)
    before = forms.IntegerField(min_value=1, max_value=2**63 - 1, required=False, widget=forms.HiddenInput)


@admin_page
def audit_trail(request: HttpRequest) -> HttpResponse:
    form = SearchForm(request.GET)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        before = trail.position_of(form.cleaned_data.pop("before"))
        events, further = trail.page(trail.Search(**form.cleaned_data), before=before, size=PAGE_SIZE)
        context |= {"events": events, "further": further, "before": before}
    return render(request, "operations/audit.html", context)


@admin_page
def audit_export(request: HttpRequest) -> StreamingHttpResponse:
    form = SearchForm(request.GET)
    if not form.is_valid():
        raise InputError(_("The search is not valid. Go back and correct it."))
    terms = {name: value for name, value in form.cleaned_data.items() if value and name != "before"}
    audit(user_of(request), "audit.exported", "site", searched_by=sorted(terms))
    return StreamingHttpResponse(
        csv_chunks(trail.rows(trail.Search(**terms))),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="audit-trail.csv"'},
    )


@admin_page
def status(request: HttpRequest) -> HttpResponse:
    found, seen, disk = vitals.take(), presence.last_seen(), shutil.disk_usage(settings.HOME)
    context = {
        "vitals": found,
        "database": connection.display_name,
        "redis": bool(settings.REDIS_URL),
        "workers": [(*WORKERS[role], alive, seen.get(role)) for role, alive in found.workers.items()],
        "free_bytes": disk.free,
        "low_disk": disk.free < LOW_DISK_BYTES,
        "open": jobs_under_way()[:MOST_JOBS],
        "failed": failed_jobs().order_by("-finished_at")[:MOST_JOBS],
    }
    return render(request, "operations/status.html", context)
