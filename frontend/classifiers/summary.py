"""A finished experiment, as its page and the report show it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from annotations.classifiers import plans
from annotations.classifiers.models import SIDES, Experiment, ExperimentImage, TrainedModel
from concordance.agreement.comparison import Comparison
from concordance.from_json import from_json
from concordance.learning import conclusions
from concordance.learning.results import ExperimentResults
from concordance.report import learning, numbers, regions
from concordance.report.figure import CurveKey, CurvePlot
from concordance.report.links import Links
from concordance.report.table import Table


class DifferenceLinks(Links):
    """Leads from Table 3's counts of disagreements to their images."""

    def images(self, **selection: str | int | None) -> str:
        only = "a" if "answer" in selection else "b" if "b_answer" in selection else None
        if not (only or selection.get("show") == "differ" or selection.get("least")):
            return ""
        return super().images(question=selection.get("question"), only=only, distance=selection.get("least"))


@dataclass(frozen=True, eq=False)
class Summary:
    """`models` are A and B."""

    experiment: Experiment
    models: list[TrainedModel]

    @cached_property
    def results(self) -> ExperimentResults:
        return results_of(self.experiment)

    @cached_property
    def contests(self) -> list[conclusions.Contest]:
        return conclusions.contests(self.results, *(model.measures for model in self.models))

    @cached_property
    def comparison(self) -> Comparison:
        in_order = {contest.key: contest.comparison for contest in self.contests}
        return replace(self.results.comparison, questions=in_order)

    @property
    def sentences(self) -> list[str]:
        return learning.conclusions(self.results, self.contests)

    @property
    def partial_truth(self) -> str:
        return learning.partial_truth(self.contests)

    @property
    def localisation(self) -> Table | None:
        found, asked = self.results.localisation, self.results.questions
        in_order = {key: dict(sorted(found[key].items())) for key in self.results.order if key in found}
        return regions.localisation_table(in_order, {key: asked[key].title for key in in_order}) if in_order else None

    @property
    def accuracy(self) -> Table:
        return learning.accuracy(self.contests)

    @property
    def plots(self) -> list[tuple[conclusions.Contest, list[CurvePlot]]]:
        return [(contest, learning.plots(contest)) for contest in self.contests]

    @property
    def keyed_models(self) -> list[tuple[TrainedModel, CurveKey]]:
        return [(model, CurveKey(style)) for style, model in enumerate(self.models)]


def results_of(experiment: Experiment) -> ExperimentResults:
    return from_json(ExperimentResults, experiment.results or {})


def titles(experiment: Experiment) -> dict[str, str]:
    return {name: plans.title_of(experiment.plan[name]) for name in (*SIDES, "test_truth")}


def image_tile(results: ExperimentResults, row: ExperimentImage) -> dict[str, Any]:
    """The questions on which the models differ about one image."""
    scores = []
    for key in results.order:
        score = row.scores[key]
        if score["a"]["present"] != score["b"]["present"]:
            answers = [(score[side]["present"], numbers.percent(score[side]["probability"])) for side in SIDES]
            scores.append({"label": results.questions[key].title, "answers": answers, "truth": score["truth"]})
    return {"image": row.image, "scores": scores}
