"""The forms that say what a round shows, and when."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotations.studies import fields
from annotations.studies.models import AdviceKind, PictureKind, Round, Timing
from annotations.studies.selectors import Access
from annotations.studies.services.rounds import LONGEST_WASHOUT_DAYS
from concordance.text import listed
from frontend.number_fields import DecimalNumber

EXAMPLES = 3


def _such_as(values: list[str]) -> str:
    return _("such as %s") % listed(values) if values else str(_("no case has it yet"))


class ShownForm(forms.Form):
    name = forms.CharField(label=_("Name of the round"), max_length=60, required=False, help_text=_("Raters see it."))
    pictures = forms.MultipleChoiceField(
        label=_("Pictures"),
        choices=PictureKind.choices,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("A case that has no picture of these kinds is not read in this round."),
        error_messages={"required": _("Raters need at least one kind of picture.")},
    )
    shown_fields = forms.MultipleChoiceField(
        label=_("Fields"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Raters see only those that you tick. Check that none gives away the diagnosis or the patient."),
    )

    def __init__(self, data: Any, access: Access, like: Round, **initial: Any) -> None:
        super().__init__(
            data, initial={"pictures": like.pictures or PictureKind.values, "shown_fields": like.fields, **initial}
        )
        examples = fields.examples_of(access.study, EXAMPLES)
        # An example may give a diagnosis away to a manager who also rates.
        self.fields["shown_fields"].choices = [  # type: ignore[attr-defined]
            (name, fields.title_of(name) + ("" if access.blinded else f" ({_such_as(examples.get(name, []))})"))
            for name in dict.fromkeys([*examples, *like.fields])
        ]

    @property
    def shown(self) -> dict[str, Any]:
        data = self.cleaned_data
        return {"name": data["name"], "pictures": data["pictures"], "fields": data["shown_fields"]}


class NewRoundForm(ShownForm):
    advice = forms.ChoiceField(
        label=_("What is new in it"),
        choices=[*AdviceKind.choices, ("", _("Only other pictures or fields"))],
        required=False,
        widget=forms.RadioSelect,
    )
    model = forms.ChoiceField(label=_("Model"), required=False)
    question = forms.ChoiceField(label=_("A case is disputed by its answers to"), required=False)
    agreement_percent = DecimalNumber(
        label=_("if the share of raters who agree is under (%)"),
        initial=100,
        required=False,
        help_text=_("At 100, any difference is a dispute. With two raters, each can tell the other's vote."),
    )
    timing = forms.ChoiceField(
        label=_("When it is read"), choices=Timing.choices, initial=Timing.AT_ONCE, widget=forms.RadioSelect
    )
    washout_days = DecimalNumber(label=_("Days of washout"), initial=28, required=False, max_value=LONGEST_WASHOUT_DAYS)
    counterbalanced = forms.BooleanField(
        label=_("Counterbalance: every second rater reads this round first"),
        required=False,
        help_text=_("Only before reading has begun."),
    )

    def __init__(self, data: Any, access: Access, like: Round) -> None:
        study = access.study
        self.models = list(study.prediction_sets.order_by("name").values_list("name", flat=True))
        super().__init__(data, access, like, advice=AdviceKind.MODEL if self.models else AdviceKind.VOTES)
        self.fields["model"].choices = [(name, name) for name in self.models]  # type: ignore[attr-defined]
        questions = [(question.key, question.title) for question in study.protocol.categorical]
        self.fields["question"].choices = [("", _("Any question")), *questions]  # type: ignore[attr-defined]

    @property
    def arguments(self) -> dict[str, Any]:
        """Less what the page hides for the choices made."""
        data = self.cleaned_data
        timing = Timing.AFTERWARDS if data["advice"] == AdviceKind.VOTES else data["timing"]
        return {
            **self.shown,
            **{name: data[name] for name in ("advice", "model", "question")},
            "agreement_percent": data["agreement_percent"] or 0,
            "timing": timing,
            "washout_days": data["washout_days"] or 0,
            "counterbalanced": data["counterbalanced"] and timing == Timing.WASHOUT,
        }
