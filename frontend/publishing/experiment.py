"""The paper's Table 3 for this study: its newest classifier experiment, under the report's names for raters."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from annotations.classifiers import plans
from annotations.classifiers.models import SIDES
from annotations.studies.models import Study
from frontend.classifiers.summaries import summarise
from frontend.results import cells
from frontend.results.cells import Row, Table


def newest_experiment(study: Study, rater_names: Mapping[str, str]) -> dict[str, Any] | None:
    experiment = study.experiments.filter(results__isnull=False).order_by("-number").first()
    if experiment is None:
        return None

    def title(source: str) -> str:
        if not source.startswith(plans.RATER):
            return plans.title_of(source)
        name = rater_names.get(source.removeprefix(plans.RATER))
        return plans.title_of(plans.RATER + name) if name else _("A former rater")

    summary = summarise(experiment, list(experiment.trained.order_by("side")))
    rows = [
        Row(question["label"], [cells.share(found, "") for found in (a["auc"], b["auc"], question["auc_gain"])])
        for question in summary["questions"]
        for a, b in [question["models"]]
    ]
    caption = _("Area under the ROC curve against the test truth, with 95% intervals.")
    return {
        **summary,
        "experiment": experiment,
        "titles": {name: title(experiment.plan[name]) for name in (*SIDES, "test_truth")},
        "accuracy": [Table(caption, [_("Question"), "A", "B", "B − A"], rows)],
    }
