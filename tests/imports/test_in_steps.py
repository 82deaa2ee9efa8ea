"""A large import is stored in short transactions, and is still all or nothing."""

import os
import random
import subprocess
import sys
from contextlib import contextmanager, suppress
from datetime import timedelta
from unittest import mock

import pytest
from django.core.files.base import ContentFile
from django.db import OperationalError
from django.utils import timezone

from annotations.consensus import exports, fitting
from annotations.errors import Conflict
from annotations.jobs.models import Job, State
from annotations.studies import half_stored, imports
from annotations.studies.imports import details, direct_import, importing, label_steps, steps, undo_steps, undoing
from annotations.studies.imports.labels import recount
from annotations.studies.models import Assignment, Case, Import, ImportStep, Reading, Reference, Study
from annotations.studies.services import images, readings, studies
from annotations.studies.snapshot import take_snapshot
from concordance import Protocol
from concordance.errors import InputError
from tests.factories import add_member, body, client_for, make_study, make_user, next_assignment, run_jobs

pytestmark = pytest.mark.django_db(transaction=True)

PROTOCOL = Protocol.from_dict({"questions": [{"key": "A", "kind": "binary", "criterion": True}]})
TABLE = b"image,rater,A\n" + b"".join(b"image%d,%s,1\n" % (n, name) for n in range(1, 11) for name in (b"D1", b"new"))


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def in_small_steps(monkeypatch):
    monkeypatch.setattr(steps, "MOST_ROWS_AT_ONCE", 3)
    monkeypatch.setattr(undo_steps, "ROWS_A_STEP", 3)
    monkeypatch.setattr(undo_steps, "IMAGES_A_STEP", 2)
    monkeypatch.setattr(label_steps, "ROWS_A_STEP", 3)
    monkeypatch.setattr(details, "ROWS_A_STEP", 3)
    monkeypatch.setattr(steps, "let_writers_in", lambda held_for: None)


@contextmanager
def between_steps(after, then):
    calls = iter(range(1, 1000))
    pause = mock.Mock(side_effect=lambda held_for: next(calls) == after and then())
    with mock.patch.object(steps, "let_writers_in", pause), suppress(Killed):
        yield


def kill():
    raise Killed


def stall():
    Study.objects.exclude(import_moved_at=None).update(import_moved_at=timezone.now() - timedelta(seconds=9))


def a_study(slug="bcc", **design):
    study = make_study(slug=slug, protocol=PROTOCOL, pictures=6, **design)
    return study, add_member(study, "D1")


def counters(study):
    return (
        sorted(study.members.values_list("name", "first_count", "other_count", "repeat_count", "flagged_count")),
        sorted(study.images.values_list("name", "taken")),
        sorted(Assignment.objects.filter(member__study=study).values_list("member__name", "image__name", "occasion")),
    )


def contents(study):
    slot = ("assignment__member__name", "assignment__image__name", "assignment__occasion")
    return (
        sorted(Reading.objects.filter(assignment__member__study=study).values_list(*slot, "present", "is_current")),
        list(study.images.order_by("number").values_list("name", "number", "age")),
        sorted(Reference.objects.filter(image__study=study).values_list("image__name", "is_current")),
        counters(study)[:2],
    )


@pytest.mark.parametrize("seed", range(3))
def test_steps_give_what_one_transaction_gives_and_leave_the_counters_right(seed, monkeypatch):
    rng = random.Random(seed)
    (stepped, _), (at_once, _) = (a_study(slug, repeat_percent=100) for slug in ("stepped", "at-once"))
    tables = [("metadata", "image,age\n" + "".join(f"image{n},{20 + n}\n" for n in range(3, 14)))]
    for _ in range(2):
        slots = rng.sample([(n, name) for n in range(1, 13) for name in ("D1", "D2", "D3")], 20)
        tables.append(("labels", "image,rater,A\n" + "".join(f"image{n},{r},{rng.randrange(2)}\n" for n, r in slots)))
    before = contents(stepped)
    tables.append(("reference", "image,A\n" + "".join(f"image{n},{n % 2}\n" for n in range(1, 15))))
    for study, most in ((stepped, 3), (at_once, 1000)):
        monkeypatch.setattr(steps, "MOST_ROWS_AT_ONCE", most)
        monkeypatch.setattr(label_steps, "ROWS_A_STEP", most)
        for purpose, table in tables:
            importing.import_table(study=study, purpose=purpose, data=table.encode(), actor=None)
    assert contents(stepped) == contents(at_once)
    counted = counters(stepped)
    recount(stepped)
    assert counters(stepped) == counted

    for position in (3, 0, 2, 1):
        for study, most in ((stepped, 3), (at_once, 1000)):
            monkeypatch.setattr(steps, "MOST_ROWS_AT_ONCE", most)
            monkeypatch.setattr(undo_steps, "ROWS_A_STEP", most)
            undoing.undo_import(record=study.imports.order_by("pk")[position], actor=None)
        assert contents(stepped) == contents(at_once)
    assert [contents(stepped)[part] for part in (0, 1, 3)] == [before[0], before[1], before[3]]


def test_a_killed_undo_is_finished_and_keeps_what_a_rater_answered_meanwhile():
    study, rater = a_study()
    imports.import_labels(study=study, data=TABLE, actor=None)
    with between_steps(1, kill):
        undoing.undo_import(record=Import.objects.get(), actor=None)
    readings.submit_reading(assignment=rater.assignments.get(image__name="image6"), answers={"A": 0})
    stall()
    steps.resume_stalled()
    run_jobs()
    assert take_snapshot(study.pk).labels.answers.tolist() == [[0]]
    assert counters(study)[0] == [("D1", 1, 0, 0, 0), ("manager", 0, 0, 0, 0)]
    assert Case.objects.count() == 6


@pytest.mark.parametrize("after", [1, 4, 9])
def test_a_killed_import_is_hidden_until_a_worker_has_finished_it(after, monkeypatch):
    study, _rater = a_study()
    fitting.recompute(study.pk)
    admin = client_for(make_user("admin", admin=True))
    with between_steps(after, kill):
        imports.import_labels(study=study, data=TABLE, actor=None)
    assert Reading.objects.count() < 20

    monkeypatch.setattr(half_stored.wait_until_whole, "__defaults__", (0,))
    assert admin.get("/api/v1/studies/bcc/readings.csv").status_code == 503
    assert admin.get("/api/v1/studies/bcc/agreement/").json()["readings"] == 0
    assert client_for("D1").get("/studies/bcc/read/").status_code == 200
    with pytest.raises(half_stored.HalfStored):
        take_snapshot(study.pk)
    if after == 1:
        page = admin.get("/studies/bcc/images/")
        assert (page["Refresh"], b"being imported" in page.content) == ("2", True)
        assert admin.get("/studies/bcc/results/", headers={"X-Refresh": "1"}).status_code == 204

    steps.resume_stalled()
    assert not Job.objects.filter(kind=steps.FINISH_JOB).exists()
    stall()
    steps.resume_stalled()
    run_jobs()
    assert body(admin.get("/api/v1/studies/bcc/readings.csv")).count(b"\n") == 21
    assert admin.get("/api/v1/studies/bcc/agreement/").json()["readings"] == 20
    assert not ImportStep.objects.exists()


def test_a_withdrawal_finishes_the_import_first_and_erases_its_part():
    study, _rater = a_study()
    with between_steps(2, kill):
        imports.import_labels(study=study, data=TABLE, actor=None)
    stall()
    images.withdraw_images(study=study, images=[study.images.get(name="image6")], actor=None)
    assert take_snapshot(study.pk).labels.answers.shape[0] == 18
    assert not ImportStep.objects.exists()


def test_what_a_rater_answers_meanwhile_stands_and_outlasts_an_undo():
    study, rater = a_study()
    assignment = next_assignment(rater)
    with between_steps(1, lambda: readings.submit_reading(assignment=assignment, answers={"A": 0})):
        imports.import_labels(study=study, data=TABLE, actor=None)
    revisions = assignment.readings.order_by("revision").values_list("present", "is_counted", "stale")
    assert list(revisions) == [(0, True, False), (1, False, True)]
    counted = counters(study)
    recount(study)
    assert counters(study) == counted
    undoing.undo_import(record=Import.objects.get(), actor=None)
    assert list(Reading.objects.values_list("present", "is_current", "is_counted")) == [(0, True, True)]


def test_a_change_during_the_comparison_makes_it_compare_again():
    study, _rater = a_study()
    real = steps.locked_between_steps

    def after_closing(pk):
        studies.close_study(study=study, actor=None)
        return real(pk)

    with mock.patch.object(steps, "locked_between_steps", after_closing), pytest.raises(InputError, match="closed"):
        imports.import_labels(study=study, data=TABLE, actor=None)
    assert not Import.objects.exists()


def test_an_import_that_cannot_be_finished_leaves_nothing():
    study, _rater = a_study()
    before = contents(study)
    failing = mock.patch.object(label_steps.counts, "add_unflagged", side_effect=[None, None, ValueError])
    with failing, pytest.raises(InputError, match="taken out again"):
        imports.import_labels(study=study, data=TABLE, actor=None)
    assert contents(study) == before
    assert Case.objects.count() == 6
    assert imports.import_labels(study=study, data=TABLE, actor=None).added == 20


def test_a_job_that_has_committed_cannot_be_cancelled_and_its_second_attempt_reports_the_first(monkeypatch):
    study, _rater = a_study()
    admin = make_user("admin", admin=True)
    monkeypatch.setattr(direct_import, "is_large", lambda file: True)
    job = direct_import.upload_table(study=study, purpose="labels", file=ContentFile(TABLE, "t.csv"), actor=admin)

    def cancel_then_lose_the_database():
        assert client_for(admin).post(f"/api/v1/jobs/{job.pk}/cancel/").status_code == 409
        stall()
        raise OperationalError

    with between_steps(6, cancel_then_lose_the_database):
        run_jobs()
        Job.objects.update(due_at=timezone.now())
        run_jobs()
    job.refresh_from_db()
    assert (job.state, job.result["added"], Import.objects.count(), Reading.objects.count()) == (State.DONE, 20, 1, 20)


def test_a_process_that_can_take_steps_knows_every_action():
    code = (
        "import django; django.setup(); from annotations.studies import tasks;print(*tasks.steps._actions, sep='\\n')"
    )
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    known = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split()
    assert sorted(known) == sorted(steps._actions)


def test_an_undo_with_a_failed_step_says_so_and_can_be_repeated():
    study, _rater = a_study()
    before = contents(study)
    imports.import_labels(study=study, data=TABLE, actor=None)
    failing = mock.patch.dict(steps._actions, undo_readings=mock.Mock(side_effect=ValueError))
    with failing, pytest.raises(Conflict, match="Only part"):
        undoing.undo_import(record=Import.objects.get(), actor=None)
    assert (Import.objects.get().undone_at, ImportStep.objects.count()) == (None, 0)
    undoing.undo_import(record=Import.objects.get(), actor=None)
    assert contents(study) == before


def test_an_import_that_can_go_neither_on_nor_back_frees_the_study():
    study, _rater = a_study()
    before = contents(study)
    failing = mock.patch.object(label_steps.counts, "add_unflagged", side_effect=[None, None, ValueError])
    stuck = mock.patch.object(undoing, "take_back", side_effect=ValueError)
    with failing, stuck, pytest.raises(InputError, match="Only part"):
        imports.import_labels(study=study, data=TABLE, actor=None)
    undoing.undo_import(record=Import.objects.get(), actor=None)
    assert contents(study) == before


def test_neither_an_export_that_was_begun_nor_a_preview_sees_half_an_import():
    study, _rater = a_study()
    export = exports.readings_export(study)
    with between_steps(6, kill):
        imports.import_labels(study=study, data=TABLE, actor=None)
    assert 0 < Reading.objects.count() < 20
    with pytest.raises(half_stored.HalfStored):
        next(iter(export.records))
    with pytest.raises(half_stored.HalfStored):
        imports.preview_table(study=study, purpose="labels", data=TABLE)
