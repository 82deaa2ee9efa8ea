"""The list of diagnoses: for searching in a form, and for an admin to edit."""

from dataclasses import asdict
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from annotations.diagnoses import selectors, services
from annotations.diagnoses.models import CLASS_LABELS
from annotations.diagnoses.selectors import Listed
from annotations.referrals.histology import BROAD_RESULTS
from annotations.referrals.models import Histology
from annotations.referrals.selectors import require_oversight
from concordance.vocabulary import MAX_LETTERS, name_for_reader, plain_words, spellings
from frontend.forms import refusals_on
from frontend.pages import admin_page, user_of
from frontend.writes.editing import EditForm


@selectors.using_site_list()
def search_list() -> dict[str, Any]:
    """For `diagnoses.js`, in the vocabulary's order."""
    return {
        "listed": [_as_offered(each) for each in selectors.listed(by_name=False) if not each.retired],
        "results": [{"name": Histology(key).label, "synonyms": [], "code": "", "about": ""} for key in BROAD_RESULTS],
        "spellings": dict(spellings()),
    }


def _as_offered(listed: Listed) -> dict[str, Any]:
    name = name_for_reader(listed.name, listed.key)
    synonyms = listed.synonyms if name == listed.name else [listed.name, *listed.synonyms]
    return {"name": name, "synonyms": synonyms, "code": listed.code, "about": listed.class_label}


class DiagnosisForm(EditForm):
    name = forms.CharField(label=_("Name"), max_length=MAX_LETTERS)
    synonyms = forms.CharField(
        label=_("Synonyms"), required=False, widget=forms.Textarea({"rows": 4}), help_text=_("One on each line.")
    )
    code = forms.CharField(label=_("ICD-10-CM code"), max_length=10)
    diagnosis_class = forms.ChoiceField(label=_("Class"), choices=[("", _("Choose")), *CLASS_LABELS.items()])
    within = forms.ChoiceField(
        label=_("A kind of"), required=False, help_text=_("Opinions and tables then count it as that diagnosis too.")
    )
    urgent = forms.BooleanField(
        label=_("Suspecting it makes a case urgent"),
        required=False,
        help_text=_("The referrer is then told that a cancer is suspected."),
    )
    retired = forms.BooleanField(
        label=_("Retired"), required=False, help_text=_("It is no longer offered, but is still recognised when typed.")
    )


def diagnoses(request: HttpRequest) -> HttpResponse:
    require_oversight(user_of(request))
    return render(
        request,
        "clinic/diagnoses.html",
        {"listed": sorted(selectors.listed(), key=lambda each: plain_words(each.title))},
    )


@admin_page
def diagnosis(request: HttpRequest, key: str | None = None) -> HttpResponse:
    shown = selectors.listed_as(key) if key else None
    form = DiagnosisForm(request.POST or None, initial=_as_typed(shown) if shown else {})
    within = form.fields["within"]
    assert isinstance(within, forms.ChoiceField)
    within.choices = [("", _("None")), *((each.key, each.title) for each in selectors.listed() if each.key != key)]
    if shown and shown.shipped:
        del form.fields["within"]
    if form.is_valid():
        with refusals_on(form), services.locked_list():
            if key:
                changes = form.changes(_as_typed(selectors.listed_as(key)))
                saved = services.change_diagnosis(actor=user_of(request), key=key, **_as_given(changes))
            else:
                saved = services.add_diagnosis(actor=user_of(request), **_as_given(form.cleaned_data))
            messages.success(
                request, _("%s is saved. Letters and results already recorded stay as they were.") % saved.name
            )
            return redirect("diagnoses")
    return render(request, "clinic/diagnosis.html", {"form": form, "shown": shown})


def _as_typed(listed: Listed) -> dict[str, Any]:
    return asdict(listed) | {"synonyms": "\n".join(listed.synonyms)}


def _as_given(typed: dict[str, Any]) -> dict[str, Any]:
    return {**typed, "synonyms": typed["synonyms"].splitlines()} if "synonyms" in typed else typed
