"""The forms of a case. Their fields are the keyword arguments of the service behind each."""

from typing import Any
from uuid import uuid4

from django import forms
from django.utils.translation import gettext_lazy as _

from annotations.referrals.models import Confidence, Histology, Outcome, PhotoKind, Priority, Sex
from annotations.referrals.models.opinions import MAX_TEXT
from annotations.referrals.models.referrals import MAX_AGE

DIAGNOSES = (
    _("Basal cell carcinoma, nodular"),
    _("Basal cell carcinoma, superficial"),
    _("Squamous cell carcinoma"),
    _("Suspected melanoma"),
    _("Actinic keratosis"),
    _("Seborrhoeic keratosis"),
    _("Melanocytic nevus"),
    _("Dermatofibroma"),
    _("Angioma"),
    _("Sebaceous hyperplasia"),
)


def _text(label: Any, *, rows: int = 3, **options: Any) -> forms.CharField:
    return forms.CharField(label=label, max_length=MAX_TEXT, widget=forms.Textarea({"rows": rows}), **options)


def _line(label: Any, length: int, attributes: dict[str, Any] | None = None, **options: Any) -> forms.CharField:
    # A browser that remembered these would offer one patient's details to the next person at the desk.
    widget = forms.TextInput({"autocomplete": "off", **(attributes or {})})
    return forms.CharField(label=label, max_length=length, widget=widget, **options)


def _chips(label: Any, choices: Any, **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=choices, widget=forms.RadioSelect({"class": "chips"}), **options)


class ColleaguesField(forms.ModelMultipleChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(None, widget=forms.CheckboxSelectMultiple({"class": "chips"}), **options)

    def label_from_instance(self, user: Any) -> str:
        return str(user.display_name)


class ReferralForm(forms.Form):
    patient = _line(
        _("Patient pseudonym"),
        100,
        {"autocapitalize": "characters", "spellcheck": "false"},
        help_text=_("Not a name. Use the same one each time, so that earlier cases are found."),
    )
    age = forms.IntegerField(
        label=_("Age"),
        min_value=0,
        max_value=MAX_AGE,
        required=False,
        widget=forms.NumberInput({"inputmode": "numeric"}),
    )
    sex = _chips(_("Sex"), Sex.choices, required=False)
    site = _line(_("Site"), 200, {"placeholder": _("For example, left cheek")})
    history = _text(_("History"), required=False, help_text=_("How long, any change or bleeding, earlier skin cancer."))
    priority = _chips(_("Priority"), Priority.choices, initial=Priority.ROUTINE)
    consent = forms.BooleanField(
        label=_("The patient consents to research use"),
        required=False,
        help_text=_(
            "Dermoscopic photos may then enter studies, with age band, sex, body region and biopsy result. "
            "Care is the same either way, and consent can be withdrawn."
        ),
    )
    submission = forms.UUIDField(widget=forms.HiddenInput, initial=uuid4, required=False)


class OpinionForm(forms.Form):
    diagnosis = _line(_("Diagnosis in words"), 200, {"list": "diagnoses"}, required=False)
    confidence = forms.TypedChoiceField(
        label=_("Confidence"), choices=[("", _("Not stated")), *Confidence.choices], coerce=int, required=False
    )
    outcome = _chips(_("Outcome"), Outcome.choices)
    advice = _text(_("Advice to the referrer"), required=False)
    urgent = forms.BooleanField(label=_("Urgent: escalate the case and tell the referrer now"), required=False)
    colleagues = ColleaguesField(
        label=_("Ask for blind second opinions"),
        required=False,
        help_text=_("The reply then waits for them, unless the case is urgent."),
    )

    def clean_confidence(self) -> int | None:
        return self.cleaned_data["confidence"] or None


class AddendumForm(forms.Form):
    text = _text(_("Addendum"))
    diagnosis = _line(_("Changed diagnosis, if any"), 200, {"list": "diagnoses"}, required=False)
    outcome = forms.ChoiceField(
        label=_("Changed outcome, if any"), choices=[("", _("No change")), *Outcome.choices], required=False
    )


class ConsultationForm(forms.Form):
    colleagues = ColleaguesField(label=_("Colleagues"))
    question = _text(_("Note to them"), rows=2, required=False, help_text=_("They answer blind: give nothing away."))


class QuestionForm(forms.Form):
    text = _text(
        _("What do you need?"), help_text=_("The case waits, and its clock stops, until the referrer answers.")
    )
    photos = forms.BooleanField(label=_("I need better photos"), required=False)


class InformationForm(forms.Form):
    text = _text(_("Message to the reviewer"), required=False)


class PriorityForm(forms.Form):
    priority = _chips(_("New priority"), Priority.choices)
    reason = _line(_("Reason for the change"), 500, help_text=_("The referrer can read this."))


class BiopsyForm(forms.Form):
    result = forms.ChoiceField(label=_("Histology"), choices=[("", _("Choose")), *Histology.choices])
    note = _text(_("Subtype, margins or other note"), rows=2, required=False)


class CloseForm(forms.Form):
    reason = _line(_("Why is it closed without a reply?"), 500)


class PhotoKindForm(forms.Form):
    photo = forms.TypedChoiceField(label=_("Photo"), coerce=int)
    kind = forms.ChoiceField(label=_("It is"), choices=PhotoKind.choices)
