"""One rater, one vote: what flags, repeats and corrections do to a study's results."""

import csv
import io
import json
import zipfile

import pytest

from annotations.consensus import services
from annotations.consensus.computation import compute, read_inputs
from annotations.consensus.models import Result
from annotations.studies.models import Assignment, Case
from annotations.studies.services import readings
from concordance import METHODS, read_labels
from tests.commands import printed_by
from tests.factories import (
    ALL_ABSENT,
    add_member,
    add_pictures,
    body,
    client_for,
    make_study,
    make_user,
    next_assignment,
    read_all,
    run_jobs,
    submit,
)

pytestmark = pytest.mark.django_db


def exported(path):
    return body(client_for("manager").get(f"/api/v1/studies/bcc/{path}"))


def rows(path):
    return list(csv.DictReader(io.StringIO(exported(path).decode("utf-8-sig"))))


def analysis_of(study):
    return compute(read_inputs(study.pk)).analysis


def flag(assignment):
    readings.submit_reading(assignment=assignment, answers=ALL_ABSENT, flag="Out of focus")


def test_answers_sent_with_a_flag_give_no_vote():
    study = make_study(pictures=1)
    submit(next_assignment(add_member(study, "ann")), UL=1)
    flag(next_assignment(add_member(study, "bo")))
    [consensus] = rows("consensus.csv")
    assert (consensus["UL"], consensus["UL_status"], consensus["readings"]) == ("1", "single", "1")
    assert [(row["rater"], row["counted"]) for row in rows("readings.csv")] == [("ann", "1"), ("bo", "0")]
    assert [row["rater"] for row in rows("readings.csv?scope=counted")] == ["ann"]
    for path in ("readings.csv", "readings.json", "readings.csv?scope=history"):
        assert len(read_labels(exported(path)).labels.image) == 1
    page = client_for("manager").get("/studies/bcc/adjudicate/?image=1&question=UL")
    assert page.context["dispute"].votes == {1: 1}


def test_the_history_does_not_call_training_counted():
    study = make_study(pictures=1)
    add_pictures(study, ["lesson"], training=True)
    read_all(add_member(study, "ann"))
    assert {row["image"]: row["counted"] for row in rows("readings.csv?scope=history")} == {
        "image1": "1",
        "lesson": "0",
    }


@pytest.fixture
def repeated():
    """Ann marks ulceration on images 1 and 2, and when they come back on image 1 alone: kappa 0.5."""
    study = make_study(pictures=4, repeat_percent=100, repeat_gap_days=0)
    ann = add_member(study, "ann")
    while assignment := next_assignment(ann):
        submit(assignment, UL=int(assignment.image.number <= 2 - assignment.occasion))
    return study


def of_image(number, occasion):
    return Assignment.objects.get(image__number=number, occasion=occasion)


@pytest.mark.parametrize(("occasion", "vote"), [(0, 0), (1, 1)])
def test_a_correction_after_the_repeat_moves_the_vote_but_not_intra_rater_kappa(repeated, occasion, vote):
    submit(of_image(2, occasion), UL=vote)
    analysis = analysis_of(repeated)
    assert analysis.questions["UL"].raters["ann"].intra_rater_kappa.value == pytest.approx(0.5)
    assert analysis.consensus["auto"].answers[1, 1] == vote


def test_a_correction_before_the_repeat_is_what_the_repeat_is_compared_with():
    study = make_study(pictures=2, repeat_percent=100, repeat_gap_days=0)
    ann = add_member(study, "ann")
    while assignment := next_assignment(ann):
        if not assignment.occasion:
            submit(assignment, UL=assignment.image.number % 2)
        submit(assignment, UL=assignment.image.number - 1)
    assert analysis_of(study).questions["UL"].raters["ann"].intra_rater_kappa.value == 1


def test_a_release_repeats_that_kappa_from_its_own_files(repeated, tmp_path, monkeypatch):
    submit(of_image(2, 0), UL=0)
    client_for("manager").post("/api/v1/studies/bcc/releases/", {}, format="json")
    run_jobs()
    zipfile.ZipFile(io.BytesIO(exported("releases/1.zip"))).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    options = ["--protocol", "protocol.json", "--settings-file", "settings.json", "--json"]
    printed = printed_by("analyze", "readings.csv", *options)
    assert printed == (tmp_path / "statistics.json").read_text()
    [rater] = json.loads(printed)["questions"]["UL"]["raters"].values()
    assert rater["intra_rater_kappa"]["value"] == pytest.approx(0.5)


def test_a_repeat_does_not_step_in_for_a_first_reading_that_is_flagged(repeated):
    flag(of_image(1, 0))
    analysis = analysis_of(repeated)
    assert (analysis.readings, analysis.repeats, analysis.images_read) == (3, 3, 3)
    assert len(rows("readings.csv?scope=counted")) == len(read_labels(exported("readings.csv")).labels.image) == 6


def test_only_a_changed_vote_contradicts_a_decision(repeated):
    def contradicted():
        run_jobs()
        return len(Result.objects.get().review["contradicted"])

    image = Case.objects.get(number=2)
    services.decide(image=image, question="UL", answer=0, reason="Crust only", actor=make_user("manager"))
    readings.submit_reading(assignment=of_image(2, 0), answers={**ALL_ABSENT, "UL": 1}, comment="Small")
    submit(of_image(2, 0), UL=1, PN=1)
    submit(of_image(2, 1), UL=1)
    assert contradicted() == 0
    services.decide(image=image, question="UL", answer=1, reason="On second thoughts", actor=make_user("manager"))
    submit(of_image(2, 0), UL=0)
    assert contradicted() == 1


@pytest.mark.parametrize("method", METHODS)
def test_an_adaptive_study_never_closes_a_split_vote(method):
    study = make_study(pictures=12, mode="adaptive", method=method, certainty_percent=50, everyone_percent=1)
    ann, bo, cy = (add_member(study, name, years=years) for name, years in (("ann", 20), ("bo", 9), ("cy", 3)))
    read_all(ann, lambda image: {"UL": int(image.number <= 6)})
    read_all(bo, lambda image: {"UL": int(image.number <= 3)})
    run_jobs()
    everyone = set(study.images.filter(everyone_draw__lt=1).values_list("number", flat=True))
    assert {assignment.image.number for assignment in read_all(cy)} == {4, 5, 6} | everyone
