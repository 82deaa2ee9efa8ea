"""A study to assess, and finished assessments that took no sampling."""

import json
from pathlib import Path
from unittest import mock

from annotations.ability import isolated, services
from annotations.studies import imports
from tests import factories
from tests.ability import simulated

IMAGES = [f"image{number}" for number in range(1, 25)]


def tables():
    """Simulated raters: R1 is always right about BCC, R2 misses most, and R3 errs twice."""
    rows = [
        f"{image},{rater},{answer}"
        for number, image in enumerate(IMAGES)
        for rater, answer in (("R1", number % 2), ("R2", int(number % 8 == 1)), ("R3", (number + (number > 21)) % 2))
    ]
    biopsies = [f"{image},{number % 2}" for number, image in enumerate(IMAGES)]
    return "\n".join(["image,rater,BCC", *rows]), "\n".join(["image,BCC", *biopsies])


def read_study(study=None, reference=True):
    study, (labels, biopsies) = study or factories.make_study(pictures=len(IMAGES)), tables()
    factories.import_labels(study, labels)
    if reference:
        imports.import_reference(study=study, data=biopsies.encode(), actor=None)
    study.refresh_from_db()
    return study


def made_up_fits(asked=None, meanwhile=lambda: None, **changes):
    """In place of the process that samples. What it was asked to fit is added to `asked`."""

    def call(run, function, *, folder, **arguments):
        responses, model, _ = request = isolated.read_request(Path(folder))
        (asked if asked is not None else []).append(request)
        parts = {"score": simulated.score(model.key), "truth_source": responses.truth_source} | changes
        result = simulated.ability(images=responses.cases, **parts)
        Path(folder, isolated.RESULT).write_text(json.dumps(result.to_dict()))
        Path(folder, isolated.POSTERIOR).write_bytes(b"draws")
        meanwhile()

    return mock.patch.object(services, "call_isolated", call)


def start(study, **options):
    with mock.patch.object(services, "require_extra"):
        return services.start_assessment(study=study, actor=None, **{"question": "BCC", "truth": "reference"} | options)


def finish(assessment, **options):
    with made_up_fits(**options), mock.patch.object(services, "require_extra"):
        factories.run_jobs()
    assessment.refresh_from_db()
    assessment.job.refresh_from_db()
    return assessment
