from typing import Any, cast

import numpy as np
from django import forms
from django.utils.translation import gettext_lazy as _

from annotations.ability.models import Truth
from annotations.ability.services import ALL_MODELS
from concordance.ability import DEFAULT_THRESHOLD, MODELS, Ability
from concordance.protocol import Protocol
from frontend.number_fields import DecimalNumber

FOLDS = 5
MODEL_NOTES = {
    "original": _("cases differ in how easy they are"),
    "a": _("cases differ in how well they tell raters apart"),
    "b": _("as the original, with a scale for each answer"),
    "r": _("cases differ in both ways"),
}


def _offer(form: forms.Form, name: str, choices: list[tuple[str, Any]]) -> None:
    cast(forms.ChoiceField, form.fields[name]).choices = choices


class StartForm(forms.Form):
    question = forms.ChoiceField(label=_("Question"))
    truth = forms.ChoiceField(
        label=_("Score the raters against"),
        choices=Truth,
        widget=forms.RadioSelect,
        help_text=_(
            "Reference results, such as biopsies, are best. Scoring raters against a consensus that they helped to "
            "form flatters them; the consensus of the others leaves each rater out of their own truth."
        ),
    )
    model = forms.ChoiceField(
        label=_("Model"),
        initial="original",
        help_text=_(
            "The original is the quickest and the surest to converge. One model takes up to a minute for 1,000 "
            "answers, and longer if it is slow to converge."
        ),
    )
    cross_validate = forms.BooleanField(
        label=_("Cross-validate"),
        required=False,
        help_text=_("With all seven, this recommends a model. It takes two to three times as long."),
    )

    def __init__(self, data: Any, *, protocol: Protocol, has_reference: bool) -> None:
        truth = Truth.REFERENCE if has_reference else Truth.LEAVE_ONE_OUT
        super().__init__(data, initial={"question": protocol.diagnosis, "truth": truth})
        _offer(self, "question", [(question.key, question.title) for question in protocol.categorical])
        models = [(model.key, f"{model.title}: {MODEL_NOTES[model.form]}") for model in MODELS]
        _offer(self, "model", [*models, (ALL_MODELS, _("All seven, ranked"))])

    def options(self) -> dict[str, Any]:
        chosen = {name: self.cleaned_data[name] for name in ("question", "truth", "model")}
        return chosen | {"folds": FOLDS if self.cleaned_data["cross_validate"] else 0}


class CompareForm(forms.Form):
    a = forms.ChoiceField(label=_("Rater"))
    b = forms.ChoiceField(label=_("Compared with"))
    true_class = forms.ChoiceField(label=_("When the truth is"))
    threshold = DecimalNumber(label=_("Threshold (%)"), min_value=51, max_value=99.999)

    def __init__(self, query: dict[str, str], ability: Ability) -> None:
        super().__init__(_widest_gap(ability) | {"threshold": f"{100 * DEFAULT_THRESHOLD:g}"} | query)
        for name in ("a", "b"):
            _offer(self, name, [(rater, rater) for rater in ability.raters])
        _offer(self, "true_class", [(ability.classes[at], ability.class_names[at]) for at in ability.true_classes])

    @property
    def probability(self) -> float:
        """The threshold, or the usual one if what was typed is no good."""
        return DEFAULT_THRESHOLD if "threshold" in self.errors else self.cleaned_data["threshold"] / 100


def _widest_gap(ability: Ability) -> dict[str, str]:
    """The comparison to open with: the two raters whose intervals lie furthest apart on some class."""
    low, high = np.diagonal(ability.probability_hdi, axis1=1, axis2=2).swapaxes(0, 1)
    seen = ability.seen > 0
    gaps = np.where(seen[:, None] & seen & ~np.eye(len(seen), dtype=bool)[..., None], low[:, None] - high, -np.inf)
    a, b, truth = np.unravel_index(gaps.argmax(), gaps.shape)
    return {"a": ability.raters[a], "b": ability.raters[b], "true_class": ability.classes[truth]}
