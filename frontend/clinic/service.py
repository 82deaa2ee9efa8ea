"""The clinic as a whole: its figures, its due times, and samples of it for studies."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotations.accounts.models import User
from annotations.diagnoses.models import CLASS_LABELS
from annotations.referrals import selectors
from annotations.referrals.models import Biopsy, Outcome, Priority
from annotations.referrals.models.referrals import MAX_TARGET_HOURS
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.service_figures import service_figures
from annotations.referrals.services import research, viewing, worklist
from annotations.studies.selectors import accesses_of
from frontend.forms import refusals_on
from frontend.pages import admin_page, user_of
from frontend.writes.editing import EditForm

MISSED_SHOWN = 20


def _day(label: Any) -> forms.DateField:
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))


class DaysForm(forms.Form):
    first_day = _day(_("Referred from"))
    last_day = _day(_("Up to"))


class SampleForm(DaysForm):
    study = forms.ChoiceField(label=_("Study"))
    size = forms.IntegerField(label=_("Number of cases"), min_value=1, max_value=research.MAX_SAMPLE, initial=200)
    seed = forms.IntegerField(
        label=_("Seed"),
        min_value=0,
        max_value=research.MAX_SEED,
        required=False,
        help_text=_("The same seed and cases give the same sample. Leave it blank for a random one."),
    )
    biopsied_only = forms.BooleanField(label=_("Only cases with a biopsy result"), required=False)


class TargetsForm(EditForm):
    urgent = forms.IntegerField(label=_("Urgent, in hours"), min_value=1, max_value=MAX_TARGET_HOURS)
    soon = forms.IntegerField(label=_("Soon, in hours"), min_value=1, max_value=MAX_TARGET_HOURS)
    routine = forms.IntegerField(label=_("Routine, in hours"), min_value=1, max_value=MAX_TARGET_HOURS)


def figures(request: HttpRequest) -> HttpResponse:
    selectors.require_oversight(user_of(request))
    today = timezone.localdate()
    form = DaysForm(request.GET or {"first_day": today - timedelta(days=365), "last_day": today})
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        with refusals_on(form):
            found, hours = service_figures(**form.cleaned_data), selectors.target_hours()
            context |= {
                "figures": found,
                "priorities": [(Priority(name).label, hours[name], row) for name, row in found.by_priority.items()],
                "outcomes": [(Outcome(row.outcome).label, row) for row in found.outcomes],
                "classes": CLASS_LABELS.values(),
                "by_class": [
                    (CLASS_LABELS.get(row.diagnosis_class, _("Not coded")), row)
                    for row in found.histology.by_class
                    if row.biopsied
                ],
                "missed": _missed_cancers(user_of(request), form.cleaned_data),
                "busiest": max((row.referred for row in found.by_month.values()), default=0),
            }
    return render(request, "clinic/service.html", context)


def _missed_cancers(user: User, days: dict[str, Any]) -> list[Biopsy]:
    found = list(selectors.missed_cancers(user, selectors.referred_between(**days))[:MISSED_SHOWN])
    viewing.record_summaries(user, [ReferralCase(user, biopsy.referral) for biopsy in found])
    return found


def samples(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    selectors.require_oversight(user)
    managed = {access.study.slug: access for access in accesses_of(user) if access.manages}
    form = SampleForm(request.POST or None, initial={"study": request.GET.get("study")})
    study_field = form.fields["study"]
    assert isinstance(study_field, forms.ChoiceField)
    study_field.choices = [(slug, access.study.title) for slug, access in managed.items()]
    if form.is_valid():
        with refusals_on(form):
            given = dict(form.cleaned_data)
            sample = research.draw_sample(access=managed[given.pop("study")], **given)
            said = _("Cases drawn: %(cases)d of %(eligible)d eligible. Images added to the study: %(images)d.")
            messages.success(request, said % vars(sample))
            return redirect("clinic-samples")
    drawn = selectors.samples_drawn_for(managed)
    return render(request, "clinic/samples.html", {"form": form, "managed": managed, "samples": drawn[:100]})


@admin_page
def due_times(request: HttpRequest) -> HttpResponse:
    form = TargetsForm(request.POST or None, initial=selectors.target_hours())
    if form.is_valid():
        with refusals_on(form), worklist.locked_targets() as hours:
            worklist.set_targets(hours=form.changes(hours), actor=user_of(request))
            messages.success(request, _("Saved. New referrals will use these times."))
            return redirect("due-times")
    return render(request, "clinic/due_times.html", {"form": form})
