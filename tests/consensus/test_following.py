"""A heavy study's results follow its readings, and are fitted afresh only now and then."""

import json
import random
from contextlib import suppress
from datetime import timedelta
from unittest import mock

import numpy as np
import pytest
from django.db.models import F
from django.utils import timezone

from annotations.consensus import fitting, following, scheduling, selectors
from annotations.consensus.computation import compute, read_inputs
from annotations.consensus.models import Result, ResultPart
from annotations.consensus.result_chunks import joined
from annotations.consensus.services import decide
from annotations.jobs.models import Job, State
from annotations.jobs.registry import kinds
from annotations.jobs.runner import run_job
from annotations.studies import imports
from annotations.studies.models import Assignment, Change, Stage
from annotations.studies.services import images, members, readings
from annotations.studies.services.revisions import FIT_JOB
from concordance import Protocol
from concordance.truth.inference import METHODS
from tests.factories import add_member, body, client_for, make_study, make_user, next_assignment

pytestmark = pytest.mark.django_db

PROTOCOL = Protocol.from_dict(
    {
        "questions": [
            {"key": "A", "kind": "binary", "criterion": True},
            {"key": "B", "kind": "binary", "criterion": True},
            {"key": "grade", "kind": "ordinal", "levels": ["low", "middle", "high"]},
            {"key": "size", "kind": "number"},
        ]
    }
)
# These wait for a fit, or quote figures that do.
FITTED = {
    "dawid_skene",
    "calibration",
    "reference",
    "accuracy",
    "consensus_accuracy",
    "findings",
    "summary",
    "size",
    "auto",
    "dawid-skene",
}


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def heavy(monkeypatch):
    monkeypatch.setattr("annotations.studies.size.MOST_IMAGES", 0.5)
    monkeypatch.setattr("annotations.consensus.result_chunks.NUMBERS_PER_CHUNK", 4)
    monkeypatch.setattr(scheduling, "QUICK_FIT_SECONDS", 0)
    monkeypatch.setattr(scheduling, "FOLLOWING_PAUSE_SECONDS", 0)
    monkeypatch.setattr(scheduling, "LONGEST_WAIT_SECONDS", 0)


class Scene:
    def __init__(self, seed=0, pictures=14, first_readings=16, **design):
        self.rng = random.Random(seed)
        self.study = make_study(protocol=PROTOCOL, pictures=pictures, **design)
        self.raters = [add_member(self.study, f"D{n}", years=n) for n in range(4)]
        self.manager = make_user("manager")
        imports.import_reference(study=self.study, data=b"image,A\nimage1,1\nimage2,0\nimage7,1\n", actor=None)
        for _ in range(first_readings):
            self.read()
        fitting.recompute(self.study.pk)

    def submit(self, assignment):
        pick = self.rng.choice
        answers = {"A": pick([0, 0, 1, None]), "B": pick([0, 1]), "grade": pick(["low", "middle", "high"])}
        flag = "unusable" if self.rng.random() < 0.1 else ""
        readings.submit_reading(assignment=assignment, answers={**answers, "size": pick([2, 3.5, 9])}, flag=flag)

    def read(self):
        if assignment := next_assignment(self.rng.choice(self.raters)):
            self.submit(assignment)

    def done(self):
        return self.rng.choice(Assignment.objects.filter(stage=Stage.DONE, image__withdrawn_at=None).order_by("pk"))

    def correct(self):
        self.submit(self.done())

    def decide(self):
        decide(image=self.done().image, question="B", answer=1, reason="Seen", actor=self.manager)

    def exclude_image(self):
        images.exclude_image(image=self.done().image, reason="Blurred", actor=self.manager)

    def exclude_rater(self):
        rater = self.raters[0]
        rater.refresh_from_db()
        if rater.excluded_reason:
            members.restore_rater(member=rater, actor=self.manager)
        else:
            members.exclude_rater(member=rater, reason="Left", actor=self.manager)

    def withdraw(self):
        images.withdraw_images(study=self.study, images=[self.done().image], actor=self.manager)

    def die_while_storing(self):
        self.read()
        with mock.patch.object(ResultPart.objects, "bulk_create", side_effect=Killed), suppress(Killed):
            self.rng.choice([following.follow, fitting.recompute])(self.study.pk)

    def fit_slowly(self):
        """Readings arrive, and are followed, between its snapshot and its end."""
        slow = compute(read_inputs(self.study.pk))
        self.correct()
        self.read()
        following.follow(self.study.pk)
        before = self.revision
        fitting.store_result(slow)
        assert self.revision >= before

    @property
    def revision(self):
        return max(Result.objects.values_list("revision", flat=True), default=0)

    def get(self, path="agreement/"):
        return client_for("manager").get(f"/api/v1/studies/bcc/{path}")


def exact_part(found):
    if isinstance(found, dict):
        return {key: exact_part(value) for key, value in found.items() if key not in FITTED}
    if isinstance(found, list):
        return [exact_part(each) for each in found if not (isinstance(each, dict) and each.get("b") in METHODS[1:])]
    return round(found, 9) if isinstance(found, float) else found


def assert_exact(scene):
    fresh, shown = compute(read_inputs(scene.study.pk)), scene.get().json()
    expected = json.loads(json.dumps(fresh.analysis.to_dict()))
    assert shown["revision"] == fresh.snapshot.study.revision
    assert exact_part({key: shown[key] for key in expected}) == exact_part(expected)
    stored, labels = joined(list(selectors.chunks_of(Result.objects.get()))), fresh.snapshot.labels
    for name in ("image", "rater", "occasion", "answers"):
        assert np.array_equal(getattr(stored, name), getattr(labels, name))
    assert np.array_equal(stored.truths["majority"].answers, fresh.analysis.consensus["majority"].answers)
    for method in METHODS:  # the counts are those of the provisional answers
        counted = shown["questions"]["B"]["consensus"][method]["answers"]
        assert counted == {level: (stored.truths[method].answers[:, 1] == int(level)).sum() for level in "01"}
    return shown, expected


@pytest.mark.parametrize(
    ("seed", "design"),
    [
        (0, {}),
        (1, {"repeat_percent": 60, "repeat_gap_days": 0, "pictures": 7}),
        (2, {"mode": "adaptive", "everyone_percent": 50, "anchor": True}),
        (3, {"mode": "fixed", "readings_per_image": 3}),
    ],
)
def test_whatever_happens_the_running_counts_equal_a_fresh_calculation(seed, design):
    scene, provisional = Scene(seed, method="majority", **design), 0
    usual = [scene.read] * 5 + [scene.correct] * 2 + [scene.decide, scene.die_while_storing, scene.fit_slowly]
    moves = usual * 4 + [scene.exclude_image, scene.exclude_rater, scene.exclude_rater, scene.withdraw]
    scene.rng.shuffle(moves)
    for at, move in enumerate(moves):
        move()
        if at % 3 == 0:
            run_all()
            provisional += not assert_exact(scene)[0]["settled"]
    assert provisional >= 5
    fitting.recompute(scene.study.pk)
    shown, expected = assert_exact(scene)
    assert shown["current"]
    assert {key: shown[key] for key in expected} == expected
    assert not Change.objects.exists()


def run_all():
    """In turns, since one job may be waiting for another's fit."""
    with mock.patch("annotations.jobs.run.HEARTBEAT_SECONDS", 3600):
        while queued := list(Job.objects.filter(state=State.QUEUED)):
            for job in queued:
                run_job(job.pk)


def let_pass(seconds):
    earlier = timedelta(seconds=seconds)
    Result.objects.update(computed_at=F("computed_at") - earlier, fitted_at=F("fitted_at") - earlier)
    scheduling.request_due_fits()
    run_all()


def test_it_is_provisional_until_it_has_been_quiet_and_exports_stay_settled():
    scene = Scene(first_readings=40)
    run_all()
    Result.objects.update(fit_seconds=8)
    fitted, exported = scene.revision, body(scene.get("consensus.csv"))
    scene.correct()
    run_all()
    shown = scene.get().json()
    assert [shown[key] for key in ("revision", "fitted_revision", "settled", "current")] == [
        fitted + 1,
        fitted,
        False,
        False,
    ]
    assert "Provisional" in client_for("manager").get("/studies/bcc/results/").content.decode()
    let_pass(3)
    assert not scene.get().json()["current"]

    with mock.patch.object(scheduling, "_request_fit"):
        assert body(scene.get("consensus.csv")) == exported
    let_pass(6)
    assert scene.get().json()["current"]
    assert "Provisional" not in client_for("manager").get("/studies/bcc/results/").content.decode()


@pytest.mark.parametrize(
    ("corrections", "age", "is_fitted"), [(1, 10, False), (6, 10, True), (6, 1, False), (1, 200, True)]
)
def test_a_study_that_is_never_quiet_is_fitted_when_enough_has_changed_or_long_has_passed(corrections, age, is_fitted):
    scene = Scene(first_readings=50)
    for _ in range(corrections):
        scene.correct()
    run_all()
    Result.objects.update(fit_seconds=8, fitted_at=timezone.now() - timedelta(seconds=age))
    let_pass(0)
    assert scene.get().json()["current"] is is_fitted


def test_an_export_asks_for_the_fit_at_once():
    scene = Scene()
    scene.correct()
    run_all()
    scene.get("consensus.csv")
    run_all()
    assert scene.get().json()["current"]


def test_new_images_get_the_answer_of_the_raters_who_have_been_right():
    study = make_study(protocol=PROTOCOL, pictures=61)
    raters = [add_member(study, name) for name in ("good1", "good2", "good3", "poor1", "poor2")]
    rng = random.Random(0)
    rows = [
        f"image{n},{each.name},{n % 2 if 'good' in each.name else rng.randrange(2)}\n"
        for n in range(1, 61)
        for each in raters
    ]
    imports.import_labels(study=study, data=("image,rater,A\n" + "".join(rows)).encode(), actor=None)
    run_all()
    for rater, answer in zip(raters[2:], (1, 0, 0), strict=True):
        answers = {"A": answer, "B": 0, "grade": "low", "size": 1}
        readings.submit_reading(assignment=next_assignment(rater), answers=answers)
    run_all()
    result = Result.objects.get()
    (chunk,) = selectors.chunks_holding(result, [61])
    assert result.revision > result.fitted_revision
    assert [chunk.truths[method].answers[-1, 0] for method in METHODS] == [0, 1, 1]


def test_a_fit_that_fails_shows_and_is_not_asked_for_without_end(monkeypatch):
    scene = Scene()
    monkeypatch.setattr(fitting, "compute", mock.Mock(side_effect=MemoryError))
    monkeypatch.setitem(kinds, FIT_JOB, type(kinds[FIT_JOB])(**vars(kinds[FIT_JOB]) | {"attempts": 1}))
    scene.correct()
    run_all()
    let_pass(3600)
    scheduling.request_due_fits()
    assert Job.objects.get(kind=FIT_JOB).state == State.FAILED
    assert "MemoryError" in scene.get().json()["error"]


def test_a_very_large_answer_is_streamed_and_the_overview_leaves_raters_out(monkeypatch):
    scene = Scene()
    whole = scene.get().json()
    monkeypatch.setattr("annotations.consensus.api.MOST_DETAIL_IN_MEMORY", 1)
    streamed = scene.get()
    assert streamed.streaming
    assert json.loads(body(streamed)) == whole
    brief = scene.get("agreement/?detail=false").json()
    assert (brief["current"], brief["questions"]["A"]["raters"]) == (True, {})
    assert brief["questions"]["A"]["fleiss_kappa"] == whole["questions"]["A"]["fleiss_kappa"]
