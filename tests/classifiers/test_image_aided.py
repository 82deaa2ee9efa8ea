"""An image-aided study, on drawings that simulated raters often get wrong, with the tiny backbone."""

import csv
import io
import json
import shlex
from unittest import mock

import numpy as np
import pytest
from django.urls import reverse

from annotations.classifiers import datasets
from annotations.classifiers.plans import Plan
from annotations.consensus import fitting, following, picture_learning, selectors
from annotations.consensus.models import PictureFit, Result
from annotations.errors import Conflict
from annotations.jobs import services as jobs
from annotations.jobs.models import Job
from annotations.studies import imports
from annotations.studies.services import images, studies
from annotations.studies.services.revisions import PICTURES_JOB
from concordance import Protocol
from concordance.errors import InputError
from tests import factories
from tests.classifiers.support import drawn, noisy_table
from tests.commands import command, printed_by
from tests.factories import body, client_for, run_jobs
from tests.releases.support import build, opened, rows_of

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("quick_jobs")]

COUNT = 120
PROTOCOL = Protocol.from_dict({"questions": [{"key": key, "kind": "binary"} for key in ("BCC", "coin")]})


def aided_study(**settings):
    study = factories.make_study(protocol=PROTOCOL, method="image-aided", **settings)
    learn()  # while it is empty
    images.add_images(study=study, sources=[(f"case{n}.jpg", lambda n=n: drawn(n)) for n in range(COUNT)], actor=None)
    factories.import_labels(study, noisy_table(COUNT))
    return study


def learn():
    PictureFit.objects.update(seconds=0)
    picture_learning.request_due_lessons()
    run_jobs()


def get(path):
    return client_for("manager").get(f"/api/v1/studies/bcc/{path}")


def answers(method):
    rows = csv.DictReader(io.StringIO(body(get(f"consensus.csv?method={method}")).decode("utf-8-sig")))
    return np.array([int(row["BCC"] or -1) for row in rows])


def accuracy(found):
    return (found == 1 - np.arange(len(found)) % 2).mean()


@pytest.mark.both_databases
def test_results_never_wait_for_the_pictures_and_are_current_once_those_are_learned():
    study = aided_study()
    run_jobs()
    early = get("agreement/").json()
    assert (early["readings"], early["current"], get("consensus.csv").status_code) == (3 * COUNT, False, 409)
    assert "Learning from the pictures" in client_for("manager").get("/studies/bcc/results/").content.decode()
    learn()
    found, aided, auto = get("agreement/").json(), answers("image-aided"), answers("auto")
    assert found["current"]
    assert accuracy(aided) > accuracy(auto) + 0.03
    assert found["questions"]["BCC"]["picture"]["changed"] == (aided != auto).sum()
    assert "better than chance" in found["questions"]["coin"]["picture"]["reason"]
    for page in ("results/", "results/questions/1/", "results/compare/", "gallery/1/"):
        assert "Image-aided" in client_for("manager").get(f"/studies/bcc/{page}").content.decode()
    assert "these changes stood" in client_for("manager").get(reverse("report", args=["bcc"])).content.decode()

    studies.update_study(study=study, actor=None, title="Renamed")
    with mock.patch.object(picture_learning.Lesson, "learn", side_effect=AssertionError):
        learn()
    assert get("agreement/").json()["current"]
    images.withdraw_images(study=study, images=[study.images.get(number=1)], actor=factories.make_user("manager"))
    assert not PictureFit.objects.exists()


@pytest.mark.both_databases
def test_adjudicators_are_shown_mostly_wrong_answers_and_a_decision_leaves_the_list():
    aided_study()
    learn()
    page = client_for("manager").get("/studies/bcc/adjudicate/doubted/")
    doubts = [row[0] for row in page.context["rows"]]
    assert np.mean([each.given != each.image.number % 2 for each in doubts[:10]]) >= 0.8
    assert [each.chance for each in doubts] == sorted((each.chance for each in doubts), reverse=True)
    decision = {"action": "decide", "answer": doubts[0].rival, "reason": "Seen"}
    url = f"/studies/bcc/adjudicate/?image={doubts[0].image.number}&question=BCC&doubted=1"
    after = client_for("manager").post(url, decision, format="multipart", follow=True)
    assert [row[0].image for row in after.context["rows"]] == [each.image for each in doubts[1:]]


def test_it_steers_adaptive_reading_and_a_heavy_study_follows_with_the_pictures(monkeypatch):
    monkeypatch.setattr("annotations.studies.size.MOST_IMAGES", 0.5)
    study = aided_study(mode="adaptive", steering_question="BCC", certainty_percent=70, everyone_percent=1)
    rater = factories.add_member(study, "ana")
    fitting.recompute(study.pk)
    before = set(study.images.filter(wanted=4))
    learn()
    fitting.recompute(study.pk)
    assert set(study.images.filter(wanted=4)) != before

    assignment = factories.next_assignment(rater)
    factories.readings.submit_reading(assignment=assignment, answers={"BCC": 1, "coin": 1})
    assert following.follow(study.pk)
    (chunk,) = selectors.chunks_of(Result.objects.get())
    aided, auto = (chunk.truths[name].probability[assignment.image.number - 1] for name in ("image-aided", "auto"))
    assert (aided[0] != auto[0], aided[1] == auto[1]) == (True, True)


def test_a_release_keeps_the_pictures_out_of_held_out_splits_and_can_be_recomputed(tmp_path, monkeypatch):
    study = aided_study()
    learn()
    release, auto = build(study), answers("auto")
    rows = rows_of(release, "consensus.csv")
    changed = [row for row, by_people in zip(rows, auto, strict=True) if int(row["BCC"]) != by_people]
    assert {row["split"] for row in changed} == {"train"}
    assert [row["image"] for row in rows_of(release, "picture_changes.csv")] == [row["image"] for row in changed]
    assert release.summary["picture_changes"] == len(changed)
    opened(release).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    scored = json.loads((tmp_path / "settings.json").read_text())["pictures"]["BCC"]["scores"]
    assert scored.keys() == {row["image"] for row in rows if row["split"] == "train"}
    readme = (tmp_path / "README.md").read_text()
    assert f"these changes stood: {changed[0]['image']} (" in readme
    check = next(line for line in readme.splitlines() if line.startswith("dermconsensus"))
    assert printed_by(*shlex.split(check)[1:]) == (tmp_path / "statistics.json").read_text()
    with pytest.raises(InputError, match="its own test split"):
        Plan("auto", "majority", test_truth="release:1").check(study)

    joined = [int(row["image"][-6:]) - 1 for row in (changed[0], next(row for row in rows if row["split"] == "test"))]
    imports.import_metadata(
        study=study, data="image,patient\ncase{},P\ncase{},P\n".format(*joined).encode(), actor=None
    )
    data = datasets.read_study(study.pk, Plan("auto", "majority", test_truth="release:1", test_split="release:1"))
    row = [image.name for image in data.images].index(f"case{joined[0]}")
    assert (data.dataset.is_test[row], np.isnan(data.dataset.truth.answers[row]).all()) == (True, True)


def test_an_experiment_trains_on_it_but_is_tested_by_people_alone():
    study = aided_study()
    learn()
    data = datasets.read_study(study.pk, Plan("consensus", "auto", test_truth="consensus"), mock.Mock()).dataset
    assert np.array_equal(data.truth.answers, data.b.answers, equal_nan=True)
    differs = data.a.answers[:, 0] != data.b.answers[:, 0]
    assert (differs.any(), differs[data.is_test].any()) == (True, False)
    with pytest.raises(InputError, match="no image-aided"):
        Plan("auto", "majority", test_truth="image-aided").check(study)


def test_a_tiny_study_falls_back_and_a_server_without_the_extra_refuses():
    study = factories.make_study(pictures=3)
    factories.import_labels(study, "image,rater,PN\nimage1,a,1\nimage1,b,1\n")
    assert get("consensus.csv?method=image-aided").status_code == 409
    with (
        mock.patch.object(studies, "extra_is_installed", return_value=False),
        pytest.raises(Conflict, match="ai extra"),
    ):
        studies.update_study(study=study, actor=None, method="image-aided")
    studies.update_study(study=study, actor=None, method="image-aided")
    learn()
    found = get("agreement/").json()
    assert (found["current"], "Fewer than 40" in found["questions"]["PN"]["picture"]["reason"]) == (True, True)
    release = build(study)
    assert (rows_of(release, "picture_changes.csv"), b"ridge" in opened(release).read("README.md")) == ([], False)
    assert "Fewer than 40" in client_for("manager").get(reverse("doubted", args=["bcc"])).content.decode()


def test_a_cancelled_or_failed_lesson_is_not_started_again_at_once():
    aided_study()
    picture_learning.request_due_lessons()
    jobs.cancel(Job.objects.get(kind=PICTURES_JOB))
    learn()
    assert Job.objects.get(kind=PICTURES_JOB).state == "cancelled"
    jobs.restart(Job.objects.get(kind=PICTURES_JOB))
    with mock.patch.object(picture_learning, "fetch_features", side_effect=InputError("No network.")) as fetch:
        learn()
        learn()
    assert (fetch.call_count, "No network." in get("consensus.csv").json()["detail"]) == (1, True)
    assert "No network." in client_for("manager").get(reverse("publish", args=["bcc"])).content.decode()


def test_the_command_learns_from_a_folder_by_lesion(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("DERMCONSENSUS_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "images").mkdir()
    for number in range(COUNT - 1):
        (tmp_path / f"images/case{number}.jpg").write_bytes(drawn(number))
    (tmp_path / "labels.csv").write_text(noisy_table(COUNT))
    (tmp_path / "few.csv").write_text(
        "image_id,lesion_id,dx\n" + "".join(f"case{n},L{n % 30},x\n" for n in range(COUNT))
    )
    arguments = ("analyze", "labels.csv", "--method", "image-aided", "--images", "images", "--json")
    found = json.loads(printed_by(*arguments, "--consensus", "out.csv", "--soft-labels"))
    assert (found["method"], found["questions"]["BCC"]["picture"]["images"]) == ("image-aided", COUNT - 1)
    rows = [
        row
        for row in csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
        if row["question"] == "BCC"
    ]
    assert accuracy(np.array([int(row["answer"]) for row in rows])) > 0.9
    assert {int(row["answer_votes_0"]) + int(row["answer_votes_1"]) for row in rows} == {3}
    assert "Fewer than 40" in printed_by(*arguments, "--metadata", "few.csv")
    with pytest.raises(InputError, match="--images"):
        command(*arguments[:4])
