"""The job that carries an experiment out."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.classifiers.datasets import StudyData, read_study
from annotations.classifiers.localising import localise
from annotations.classifiers.models import SIDES, Experiment, ExperimentImage, TrainedModel
from annotations.classifiers.plans import RANDOM, Plan, title_of
from annotations.images.services import save_file
from annotations.jobs.isolated import call_isolated
from annotations.jobs.run import Run
from annotations.studies.erasure.holds import withdrawn_or_held
from annotations.studies.near_duplicates import complete_fingerprints
from annotations.studies.services.revisions import locked
from annotations.studies.workspace import ISOLATED, fetch_features, workspace
from concordance.errors import InputError
from concordance.learning.classifier import Classifier
from concordance.report.language import in_english


def carry_out(run: Run, experiment: Experiment) -> None:
    if experiment.results is not None:
        return
    plan = Plan(**experiment.plan)
    complete_fingerprints(run.progress)
    run.progress(0, 0, _("Reading the labels"))
    data = read_study(experiment.study_id, plan, run)
    data.dataset.unlearnable()  # refuses now, not after the slow part
    with workspace() as folder:
        fetch_features(run, data.files, plan.settings.backbone, folder)
        _refuse_withdrawn(data)
        arguments = {"folder": str(folder), "dataset": data.dataset.to_dict(), "settings": asdict(plan.settings)}
        outcome = call_isolated(run, f"{ISOLATED}.train_both", **arguments)
        outcome["results"]["localisation"] = localise(run, data, folder)
        trained = [_store_model(experiment, data, side, folder) for side in SIDES]

    try:
        with locked(experiment.study_id):
            _refuse_withdrawn(data)
            TrainedModel.objects.bulk_create(trained)
            ExperimentImage.objects.bulk_create(
                _image_rows(experiment, data, outcome["scores"], outcome["results"]), batch_size=1000
            )
            Experiment.objects.filter(pk=experiment.pk).update(revision=data.study.revision, results=outcome["results"])
            run.confirm()
    except InputError:
        for model in trained:  # their files name the image
            default_storage.delete(model.path)
        raise


def _refuse_withdrawn(data: StudyData) -> None:
    if {image.pk for image in data.images}.intersection(withdrawn_or_held(data.study)):
        raise InputError(_("An image was withdrawn during training. Try again, to train without it."))


def _store_model(experiment: Experiment, data: StudyData, side: str, folder: Path) -> TrainedModel:
    classifier, plan = Classifier.load(folder / side), experiment.plan
    english_title = in_english()(title_of)
    card = {
        **classifier.card,
        "data": {**classifier.card["data"], "source": data.study.title, "grouped_by": "lesion, patient and picture"},
        "study": data.study.slug,
        "experiment": experiment.number,
        "revision": data.study.revision,
        "trained_at": timezone.now().isoformat(timespec="seconds"),
        "ground_truth": {"source": plan[side], "title": english_title(plan[side])},
        "test_truth": {"source": plan["test_truth"], "title": english_title(plan["test_truth"])},
        "test_split": {
            "source": plan["test_split"],
            "percent": plan["test_percent"] if plan["test_split"] == RANDOM else None,
            "images": int(data.dataset.is_test.sum()),
        },
    }
    model = TrainedModel(experiment=experiment, side=side, card=card)
    learned = sorted(image.name for image, test in zip(data.images, data.dataset.is_test, strict=True) if not test)
    save_file(model.path, ContentFile(replace(classifier, card={**card, "images": learned}).zipped()))
    return model


def _image_rows(
    experiment: Experiment, data: StudyData, scores: list[dict[str, Any]], results: dict[str, Any]
) -> list[ExperimentImage]:
    rows, of_tests = [], iter(scores)
    order, criteria = results["order"], set(results["comparison"]["criteria"])
    for image, is_test in zip(data.images, data.dataset.is_test.tolist(), strict=True):
        found = next(of_tests) if is_test else {}
        row = ExperimentImage(experiment=experiment, image=image, is_test=is_test, scores=found)
        if apart := [key for key, score in found.items() if score["a"]["present"] != score["b"]["present"]]:
            marks = (f"{order.index(key)}{'a' if found[key]['a']['present'] else 'b'}" for key in apart)
            row.distance, row.criteria_distance = len(apart), len(criteria.intersection(apart))
            row.only = f" {' '.join(marks)} "
        rows.append(row)
    return rows
