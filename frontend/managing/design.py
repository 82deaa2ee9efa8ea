"""A study's settings, protocol and example pictures."""

from copy import copy
from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotations.studies import marks
from annotations.studies.models import Mode, Study
from annotations.studies.selectors import Access
from annotations.studies.services import images, studies, uploads
from annotations.studies.services.revisions import locked
from concordance.protocol.wording import reworded
from frontend.forms import refusals_on
from frontend.managing.protocol_form import merged_forms, new_keys, protocol_facts, protocol_from, question_forms
from frontend.managing.wording_form import WordingForm
from frontend.number_fields import DecimalNumber
from frontend.pages import outcome, study_page
from frontend.writes.editing import EditForm, as_text
from frontend.writes.seen import Seen

_ADAPTIVE = ("steering_question", "certainty_percent", "everyone_percent")
HIDDEN_BY_MODE = {  # as design.css hides them
    Mode.EVERYONE: ("readings_per_image", "reservation_minutes", *_ADAPTIVE),
    Mode.FIXED: _ADAPTIVE,
}


class SettingsForm(EditForm, forms.ModelForm):
    class Meta:
        model = Study
        fields = studies.SETTINGS
        field_classes = dict.fromkeys(
            ("certainty_percent", "everyone_percent", "repeat_percent", "repeat_gap_days"), DecimalNumber
        )
        widgets = {
            "instructions": forms.Textarea({"rows": 5}),
            "mode": forms.RadioSelect,
            "deadline": forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
        }
        help_texts = {
            "method": _(
                "Auto is recommended: it weighs raters only as far as the readings justify. Dawid-Skene is kept for "
                "comparison with the published study; where its fit is degenerate, the majority stands in. "
                "Image-aided adds what a model learns from the pictures to Auto, which helps most when each image has "
                "few readings. The other three are always computed."
            ),
            "deadline": _("Raters who have something to read are reminded a week and a day before. It closes nothing."),
            "anchor": _(
                "Where a biopsy or other reference result exists, it fixes the answer and helps to weigh the raters."
            ),
            "readings_per_image": _("In an adaptive study, this is the least that an image gets."),
            "balanced": _(
                "A rater stops at an equal share, except for images that would otherwise lack readings. "
                "Untick it to let quick raters finish for slow ones."
            ),
            "reservation_minutes": _("After this it goes to someone else. A reading that comes later is still kept."),
            "everyone_percent": _("Agreement is measured on this random share alone, so that it is not biased."),
            "repeat_percent": _("These come back to each rater unmarked, which gives intra-rater kappa. 0 for none."),
            "viewer_tools": _("These affect agreement. Each reading records whether they were allowed."),
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial.update({name: as_text(value) for name, value in self.initial.items() if isinstance(value, float)})
        questions = [(question.key, question.title) for question in self.instance.protocol.categorical]
        self.fields["steering_question"].widget = forms.Select(choices=[("", _("Every question")), *questions])

    def full_clean(self) -> None:
        """A setting that the chosen mode hides cannot be mended, so a bad value there leaves the stored one."""
        super().full_clean()
        for name in HIDDEN_BY_MODE.get(self.data.get("mode", ""), ()):
            if self.errors.pop(name, None):
                self.cleaned_data[name] = self.initial[name]


class ExampleForm(forms.Form):
    question = forms.ChoiceField(label=_("Question"))
    file = forms.FileField(label=_("Picture"))
    caption = forms.CharField(label=_("Caption (optional)"), max_length=200, required=False)


@study_page("manages")
def settings(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    form = SettingsForm(request.POST or None, instance=copy(study))
    if form.is_valid():
        with refusals_on(form), locked(study.pk) as fresh:
            studies.update_study(study=fresh, actor=access.user, **form.changes(fresh))
            messages.success(request, _("Saved."))
            return redirect("design", study.slug)
    raters = sum(member.reads for member in study.members.all())
    too_few = study.mode != Mode.EVERYONE and raters < study.readings_per_image
    return TemplateResponse(
        request, "managing/settings.html", {"form": form, "raters": raters, "too_few_raters": too_few}
    )


@study_page("manages")
def protocol(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    formset = question_forms(request.POST or None, study.protocol)
    seen = Seen(request.POST, protocol_facts(study.protocol))
    if formset.is_valid():
        with outcome(request), locked(study.pk) as fresh:
            advice = _("The form now has these, and the questions that you edited as you typed them. Save it again.")
            seen.check(protocol_facts(fresh.protocol), str(advice))
            edited = protocol_from(formset, fresh.protocol.name)
            if edited.every_key != fresh.protocol.every_key:
                edited = replace(edited, name="")  # it is no longer the protocol that it was named for
            moved = studies.set_protocol(study=fresh, protocol=edited, actor=access.user, keys=new_keys(formset))
            messages.success(request, _("The questions are saved."))
            for (old, new), results in moved.items():
                said = _("Reference results that said “%(old)s” now say “%(new)s”: %(results)d.")
                messages.warning(request, said % {"old": old, "new": new, "results": results})
            return redirect("protocol", study.slug)
        if seen.is_stale:
            formset = merged_forms(formset, seen, fresh.protocol)
    locatable = [question for question in study.protocol.criteria if not question.answers.are_drawn]
    context = {"formset": formset, "seen": seen, "frozen": studies.why_frozen(study), "locatable": locatable}
    context["unmarked"] = [study.protocol.question(key) for key in marks.unmarked(study)]
    return TemplateResponse(request, "managing/protocol.html", context)


@study_page("manages")
def wording(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    form = WordingForm(request.POST or None, study.protocol)
    seen = Seen(request.POST, protocol_facts(study.protocol))
    if form.is_valid():
        with refusals_on(form), locked(study.pk) as fresh:
            seen.check(
                protocol_facts(fresh.protocol),
                str(_("The form still has your words. Saving it again replaces theirs.")),
            )
            studies.set_protocol(study=fresh, protocol=reworded(fresh.protocol, form.wording), actor=access.user)
            messages.success(request, _("The wording is saved. Raters see it from their next image."))
            return redirect("protocol", study.slug)
    return TemplateResponse(request, "managing/wording.html", {"form": form, "seen": seen})


@study_page("manages")
def examples(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    form = ExampleForm(request.POST or None, request.FILES or None)
    form.fields["question"].choices = [(q.key, q.title) for q in study.protocol.questions]  # type: ignore[attr-defined]
    if form.is_valid():
        with refusals_on(form, "file"):
            data = uploads.read_picture(form.cleaned_data.pop("file"))
            images.add_example(study=study, data=data, actor=access.user, **form.cleaned_data)
            return redirect("examples", study.slug)
    protocol = study.protocol
    stored = sorted(
        study.examples.filter(question__in=protocol.keys),
        key=lambda example: (protocol.index(example.question), example.pk),
    )
    shown = [(example, protocol.question(example.question).title) for example in stored]
    return TemplateResponse(request, "managing/examples.html", {"form": form, "examples": shown})


@require_POST
@study_page("manages")
def remove_example(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    images.remove_example(example=get_object_or_404(access.study.examples, pk=pk), actor=access.user)
    return redirect("examples", access.study.slug)
