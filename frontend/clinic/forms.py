"""The forms of a case. Their fields are the keyword arguments of the service behind each."""

from typing import Any
from uuid import uuid4

from django import forms
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from annotations.diagnoses.models import CLASS_CHOICES
from annotations.referrals.models import Confidence, Outcome, PhotoKind, Priority, Sex
from annotations.referrals.models.lesions import MAX_SIZE_MM, SITES_BY_HEADING, Duration, Side, SkinType
from annotations.referrals.models.opinions import MAX_TEXT
from annotations.referrals.models.referrals import MAX_AGE
from concordance.protocol.shipped.clinic import GROUPS
from concordance.vocabulary import MAX_LETTERS
from frontend.number_fields import DecimalNumber, number_box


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


def _yes_or_no(label: Any) -> forms.TypedChoiceField:
    return forms.TypedChoiceField(
        label=label,
        choices=[
            ("True", _("Yes")),
            ("False", _("No")),
            ("", pgettext_lazy("whether a lesion has a sign; must be short", "Unsure")),
        ],
        coerce=lambda text: text == "True",
        empty_value=None,
        required=False,
        widget=forms.RadioSelect({"class": "chips"}),
    )


def _diagnosis(label: Any, offers: str = "one", length: int = MAX_LETTERS, **options: Any) -> forms.CharField:
    """`diagnoses.js` makes it search the list."""
    attributes = {"data-diagnoses": offers, "spellcheck": "false", "placeholder": _("Type a name or a code")}
    return _line(label, length, attributes, **options)


class DetailsForm(forms.Form):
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
        widget=number_box(),
    )
    sex = _chips(_("Sex"), Sex.choices, required=False)
    body_site = forms.ChoiceField(label=_("Site"), choices=[("", _("Choose")), *SITES_BY_HEADING], required=False)
    side = _chips(_("Side"), {**dict(Side.choices), Side.BOTH.value: _("Both")}, required=False)
    site_words = _line(_("Exactly where"), 200, {"placeholder": _("Optional")}, required=False)
    duration = forms.ChoiceField(
        label=_("Present for"), choices=[("", _("Not known")), *Duration.choices], required=False
    )
    size_mm = DecimalNumber(
        label=_("Size, mm"),
        min_value=0.1,
        max_value=MAX_SIZE_MM,
        required=False,
    )
    skin_type = forms.TypedChoiceField(
        label=_("Skin type"), choices=[("", "–"), *SkinType.choices], coerce=int, empty_value=None, required=False
    )
    changing = _yes_or_no(_("Changing"))
    bleeding = _yes_or_no(_("Bleeding"))
    immunosuppressed = _yes_or_no(_("Immunosuppressed"))
    earlier_skin_cancer = _yes_or_no(_("Earlier skin cancer"))


class ReferralForm(DetailsForm):
    history = _text(_("History"), required=False, help_text=_("Symptoms, treatments tried, and your question."))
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


class StatementForm(forms.Form):
    """`findings` and `return_advice` are edited in the letter, and come back here if its author returns."""

    diagnosis = _diagnosis(_("Diagnosis"))
    outcome = _chips(_("Plan"), Outcome.choices)
    advice = _text(_("Advice to the referrer"), required=False)
    differential = _diagnosis(_("Differential"), "several", 5 * MAX_LETTERS, required=False)
    confidence = forms.TypedChoiceField(
        label=_("Confidence"),
        choices=[("", _("Not stated")), *Confidence.choices],
        coerce=int,
        empty_value=None,
        required=False,
    )
    urgent = forms.BooleanField(label=_("Urgent: send it at once, whoever else is asked"), required=False)
    diagnosis_class = forms.ChoiceField(choices=CLASS_CHOICES, required=False, widget=forms.HiddenInput)
    findings = forms.CharField(required=False, widget=forms.HiddenInput)
    return_advice = forms.CharField(required=False, widget=forms.HiddenInput)
    edited_for = forms.CharField(required=False, widget=forms.HiddenInput)

    def clean_differential(self) -> list[str]:
        return [self.cleaned_data["differential"]]


class OpinionForm(StatementForm):
    groups = forms.MultipleChoiceField(choices=[(group.key, group.title) for group in GROUPS], required=False)
    colleagues = ColleaguesField(
        label=_("Ask for blind second opinions"),
        required=False,
        help_text=_("The reply then waits for them, unless the case is urgent."),
    )


class CorrectionForm(StatementForm):
    text = _text(_("What has changed, and why"), rows=2, help_text=_("The referrer can read this."))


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
    reason = _line(_("Reason for the change"), 500, help_text=_("The referrer and reviewers can read this."))


class BiopsyForm(forms.Form):
    result = _diagnosis(
        _("Histology"), "result", help_text=_("Or “other benign”, “other malignant” or “inconclusive”.")
    )
    note = _text(_("Subtype, margins or other note"), rows=2, required=False)


class NoBiopsyForm(forms.Form):
    reason = _line(_("Why will there be no result?"), 500, help_text=_("Such as that the patient declined."))


class TellingForm(forms.Form):
    text = _line(_("Who was told, and how?"), 500)


class CloseForm(forms.Form):
    reason = _line(_("Why is it closed without a reply?"), 500)


class PhotoKindForm(forms.Form):
    photo = forms.TypedChoiceField(label=_("Photo"), coerce=int)
    kind = forms.ChoiceField(label=_("It is"), choices=PhotoKind.choices)


class SetAsideForm(forms.Form):
    photo = forms.TypedChoiceField(label=_("Photo"), coerce=int)
    reason = _line(_("What is wrong with it?"), 500, help_text=_("It stays in the record, but in no letter or study."))
