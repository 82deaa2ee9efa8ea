"""The paper's Table 3 for this study: its newest classifier experiment, under the report's names for raters."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.utils.translation import gettext as _

from annotations.classifiers import plans, selectors
from annotations.classifiers.models import SIDES
from annotations.studies.models import Study
from frontend.classifiers.summary import Summary


@dataclass(frozen=True, eq=False)
class ReportedExperiment(Summary):
    titles: dict[str, str]  # of the two ground truths and the test truth


def newest_experiment(study: Study, rater_names: Mapping[str, str]) -> ReportedExperiment | None:
    experiment = selectors.newest_finished(study)
    if experiment is None:
        return None

    def title(source: str) -> str:
        if not source.startswith(plans.RATER):
            return plans.title_of(source)
        name = rater_names.get(source.removeprefix(plans.RATER))
        return plans.title_of(plans.RATER + name) if name else _("A former rater")

    titles = {name: title(experiment.plan[name]) for name in (*SIDES, "test_truth")}
    return ReportedExperiment(experiment, selectors.models_of(experiment), titles)
