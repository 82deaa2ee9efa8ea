"""Whatever is imported and undone, a study holds what it would if the undone imports had never been made."""

import random
from collections import Counter
from dataclasses import dataclass

import pytest

from annotations.errors import Conflict
from annotations.studies.imports import undoing
from annotations.studies.models import Assignment, DetailChange, Import, PendingDetails, Reading
from annotations.studies.services import details
from tests.factories import add_member, add_pictures, make_study
from tests.imports.support import answers, bring, image_names, known, rater_names, undo

IMAGES = ["apple", "birch", "cedar", "dahlia", "elm"]
RATERS = ["ana", "Quince", "Rowan"]
CELLS = {
    "labels": {"PN": {"0": 0, "1": 1, "?": None}, "BCC": {"0": 0, "1": 1}},
    "reference": {"PN": {"0": "0", "1": "1", "?": None}, "BCC": {"0": "0", "1": "1"}},
    "metadata": {"patient": {"P1": "P1", "P2": "P2"}, "age": {"40": 40, "70": 70}},
}


@dataclass
class Step:
    purpose: str
    told: dict
    record: Import | None = None  # None if a person typed it


def random_step(rng, study):
    purpose = rng.choice(["labels", "labels", "reference", "metadata"])
    columns, is_labels = CELLS[purpose], purpose == "labels"
    keys = [(image, rater, 0) for image in IMAGES for rater in RATERS] if is_labels else IMAGES
    lines, told = [",".join(["image", *["rater"] * is_labels, *columns])], {}
    for key in rng.sample(keys, rng.randint(1, 3)):
        cells = {name: rng.choice(list(columns[name])) for name in rng.sample(list(columns), rng.randint(1, 2))}
        lines.append(",".join([*(key[:2] if is_labels else [key]), *(cells.get(name, "") for name in columns)]))
        told[key] = {name: columns[name][cell] for name, cell in cells.items()}
    return Step(purpose, told, bring(study, purpose, "\n".join(lines), {"unlisted": "missing"}))


def replayed(steps, purpose):
    state = {}
    for step in steps:
        for key, values in step.told.items() if step.purpose == purpose else ():
            state[key] = state.get(key, {}) | values
    if purpose == "labels":
        return state
    return {key: left for key, values in state.items() if (left := details.merged({}, values))}


def try_undo(step, steps):
    later = steps[steps.index(step) + 1 :]
    overlapped = step.purpose == "labels" and any(step.told.keys() & other.told.keys() for other in later)
    planned = undoing.plan_undo(step.record)
    assert bool(planned.conflicts) == overlapped
    if overlapped:
        with pytest.raises(Conflict, match="Undo that first"):
            undo(step.record)
    else:
        assert undo(step.record, expected=planned.digest) == planned
        steps.remove(step)


def check(study, steps, pictures):
    readings = replayed(steps, "labels")
    assert answers(study) == readings
    assert known(study, "reference") == replayed(steps, "reference")
    assert known(study, "metadata") == replayed(steps, "metadata")
    assert image_names(study) == pictures | {image for image, _, _ in readings}
    assert rater_names(study) == {"ana"} | {rater for _, rater, _ in readings}
    assert not PendingDetails.objects.filter(name__in=image_names(study)).exists()
    assert Counter(dict(study.images.values_list("name", "taken"))) == Counter(image for image, _, _ in readings)
    assert Counter({member.name: member.done for member in study.members.all()}) == Counter(r for _, r, _ in readings)
    for assignment in Assignment.objects.prefetch_related("readings"):
        revisions = sorted(reading.revision for reading in assignment.readings.all())
        assert revisions == list(range(1, len(revisions) + 1))


@pytest.mark.django_db
@pytest.mark.parametrize("seed", range(12))
def test_a_study_holds_what_its_standing_imports_said(seed):
    rng, steps, pictures = random.Random(seed), [], set()
    study = make_study(repeat_percent=50 * (seed % 2))
    add_member(study, "ana")
    for _ in range(30):
        draw, image = rng.random(), rng.choice(IMAGES)
        standing = [step for step in steps if step.record]
        if draw < 0.35 and standing:
            try_undo(rng.choice(standing), steps)
        elif draw < 0.43 and image not in pictures:
            add_pictures(study, [image])
            pictures.add(image)
        elif draw < 0.5:
            steps.append(Step("reference", {image: {"BCC": rng.choice(["0", "1", None])}}))
            details.set_references(study=study, references=steps[-1].told, actor=None)
        else:
            steps.append(random_step(rng, study))
        check(study, steps, pictures)

    for step in [step for step in reversed(steps) if step.record]:
        try_undo(step, steps)
        check(study, steps, pictures)
    assert (Reading.objects.count(), Assignment.objects.count(), DetailChange.objects.count()) == (0, 0, 0)
