"""An experiment's stored results, as sentences, table rows and the points of its plots."""

from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from annotations.classifiers import plans
from annotations.classifiers.models import SIDES, Experiment, ExperimentImage, TrainedModel
from frontend.classifiers import conclusions
from frontend.results.links import Links


class DifferenceLinks(Links):
    """Leads from Table 3's counts of disagreements to their images."""

    def images(self, **selection: str | int | None) -> str:
        only = "a" if "answer" in selection else "b" if "b_answer" in selection else None
        if not (only or selection.get("show") == "differ" or selection.get("least")):
            return ""
        return super().images(question=selection.get("question"), only=only, distance=selection.get("least"))


def titles(experiment: Experiment) -> dict[str, str]:
    return {name: plans.title_of(experiment.plan[name]) for name in (*SIDES, "test_truth")}


def summarise(experiment: Experiment, models: list[TrainedModel]) -> dict[str, Any]:
    results: Any = experiment.results
    questions = []
    for key in results["order"]:
        found = results["questions"][key]
        found = {"rarer_cases": min(found["positives"], found["n"] - found["positives"])} | found
        questions.append(
            {
                **found,
                "key": key,
                "few": conclusions.has_few_cases(found),
                "mcnemar": results["comparison"]["questions"][key],
                "models": [_measured(model, key) for model in models],
            }
        )
    in_order = {question["key"]: question["mcnemar"] for question in questions}
    return {
        "results": results,
        "titles": titles(experiment),
        "models": models,
        "questions": questions,
        "comparison": {**results["comparison"], "questions": in_order},
        "to_images": DifferenceLinks(reverse("experiment-images", args=[experiment.study.slug, experiment.number])),
        "sentences": _sentences(results, questions),
        "partial_truth": conclusions.partial_truth(questions),
    }


def _sentences(results: dict[str, Any], questions: list[dict[str, Any]]) -> list[str]:
    counted_groups = all("rarer_cases" in found for found in results["questions"].values())
    if not counted_groups and results["test_groups"] < results["test_images"]:
        return [
            _(
                "An earlier version ran this experiment, and its tests did not allow for images that share a lesion "
                "or patient. Run it again to get conclusions."
            )
        ]
    return [*conclusions.accuracy_sentences(questions), *conclusions.keenness_sentences(questions)]


def _measured(model: TrainedModel, key: str) -> dict[str, Any]:
    """Plots are 100 units square, with y downward."""
    test = model.card["test"][key]
    bins = [
        {
            "x": f"{100 * entry['predicted']:.1f}",
            "y": f"{100 - 100 * entry['observed']['value']:.1f}",
            "ends": [f"{100 - 100 * end:.1f}" for end in entry["observed"]["ci"]],
        }
        for entry in test["calibration"]
    ]
    curve = " ".join(f"{100 * x:.1f},{100 - 100 * y:.1f}" for x, y in test["roc"])
    return {**test, "side": model.side, "guesses": model.may_be_guessing(key), "curve": curve, "bins": bins}


def image_tile(experiment: Experiment, row: ExperimentImage) -> dict[str, Any]:
    results: Any = experiment.results
    scores = ({"label": results["questions"][key]["label"], **row.scores[key]} for key in results["order"])
    return {"image": row.image, "scores": [s for s in scores if s["a"]["present"] != s["b"]["present"]]}
