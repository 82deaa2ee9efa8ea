from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotations.classifiers import plans
from annotations.classifiers.models import Experiment
from annotations.studies.models import Study
from concordance.learning.settings import MAX_SEED
from concordance.truth.inference import DEFAULT_METHOD


class PlanForm(forms.Form):
    a = forms.ChoiceField(label=_("Model A learns from"))
    b = forms.ChoiceField(label=_("Model B learns from"), initial=DEFAULT_METHOD)
    test_split = forms.ChoiceField(label=_("Test images"), help_text=_("Kept out of training."))
    test_percent = forms.IntegerField(
        label=_("Random share (%)"),
        initial=plans.Plan.test_percent,
        min_value=min(plans.TEST_PERCENTS),
        max_value=max(plans.TEST_PERCENTS),
    )
    test_truth = forms.ChoiceField(label=_("Score both against"))
    seed = forms.IntegerField(
        label=_("Seed"),
        initial=0,
        min_value=0,
        max_value=MAX_SEED,
        help_text=_("Another seed draws other test images."),
    )
    colour = forms.NullBooleanField(
        label=_("Use colour and texture features"),
        required=False,
        widget=forms.Select(
            choices=[("", _("Where they help in validation")), ("true", _("Always")), ("false", _("Never"))]
        ),
    )
    soft_targets = forms.BooleanField(
        label=_("Learn from how sure the consensus is, not only from its answer"), initial=True, required=False
    )

    def __init__(self, study: Study, *args: Any) -> None:
        super().__init__(*args)
        truths = plans.ground_truths(study)
        offered = {
            "a": truths,
            "b": truths,
            "test_truth": plans.test_truths(study),
            "test_split": plans.test_splits(study),
        }
        for name, choices in offered.items():
            self.fields[name].choices = choices  # type: ignore[attr-defined]


class DifferencesForm(forms.Form):
    question = forms.ChoiceField(label=_("Question"), required=False)
    only = forms.ChoiceField(
        label=_("Says yes"), required=False, choices=[("", _("Either")), ("a", _("Only A")), ("b", _("Only B"))]
    )
    distance = forms.IntegerField(label=_("Criteria that differ"), required=False, min_value=0)

    def __init__(self, experiment: Experiment, *args: Any) -> None:
        super().__init__(*args)
        results: Any = experiment.results
        questions = [(key, results["questions"][key]["label"]) for key in results["order"]]
        self.fields["question"].choices = [("", _("Any")), *questions]  # type: ignore[attr-defined]
