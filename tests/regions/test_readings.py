"""Marks as part of a reading, and the results that follow them."""

from unittest import mock

import numpy as np
import pytest

from annotations.regions import computation
from annotations.regions.models import ImageOverlap
from annotations.studies.models import Drawing, Reading, RegionDecision
from annotations.studies.services import images
from tests.factories import add_member, client_for, make_study, next_assignment, read_all, run_jobs
from tests.regions.support import ABSENT, API, PROTOCOL, box, draw, drawn_study, pixels, rle

pytestmark = pytest.mark.django_db
MARK = rle(box(3, 4, 20, 30))


def put(assignment, **body):
    return client_for(assignment.member.user).put(f"/api/v1/assignments/{assignment.pk}/reading/", body)


@pytest.fixture
def assignment():
    return next_assignment(add_member(make_study(protocol=PROTOCOL, pictures=1), "ana"))


def dots():
    run_jobs()
    found = client_for("manager").get(API + "regions/").json()
    assert found["current"]
    return found["questions"]["dots"]


def test_marks_are_stored_once_and_revised_by_appending(assignment):
    present, other = ABSENT | {"dots": 1}, rle(box(0, 0, 5, 5))
    for _ in range(2):
        assert put(assignment, answers=present, marks={"dots": MARK}, submission_id="a").json()["marks"] == {
            "dots": MARK
        }
    assert put(assignment, answers=present | {"ulcer": 1}).json()["marks"] == {"dots": MARK}
    assert put(assignment, answers=present, marks={"dots": other}).json()["marks"] == {"dots": other}
    assert not put(assignment, answers=present, marks={"dots": rle(box(1, 1, 2, 2))}, corrects=1).json()["applied"]
    assert put(assignment, answers=ABSENT).json()["marks"] == {}
    kept = [each.drawing and each.drawing.marks["dots"] for each in Reading.objects.order_by("revision")]
    assert kept == [MARK["counts"], MARK["counts"], other["counts"], mock.ANY, None]


@pytest.mark.parametrize(
    ("answers", "marks", "cause"),
    [
        ({"dots": 1}, {"dots": rle(box(0, 0, 5, 5, (48, 36)))}, "36 × 48 pixels, but the picture is 48 × 36"),
        ({"dots": 0}, {"dots": MARK}, "the answer is not that it is present"),
        ({"ulcer": 1}, {"ulcer": MARK}, "not a question that is drawn"),
        ({"dots": 1}, {"dots": {"size": [36, 48], "counts": [5]}}, "do not add up"),
        ({"dots": 1}, {"dots": "x"}, "run-length"),
    ],
)
def test_bad_marks_are_refused(assignment, answers, marks, cause):
    answer = put(assignment, answers=ABSENT | answers, marks=marks)
    assert (answer.status_code, cause in answer.json()["detail"]) == (400, True)
    assert not Reading.objects.exists()
    assert not Drawing.objects.exists()


def test_results_follow_and_only_changed_images_are_worked_out():
    _study, done = drawn_study(pictures=3)
    found = dots()
    assert (found["pairs"], found["dice"]["value"]) == (9, pytest.approx((0.8 + 0.8 + 0.6) / 3))
    assert found["iou"]["value"] == pytest.approx((8 / 12 + 8 / 12 + 6 / 14) / 3)
    assert list(found["sensitivity"]) == ["ana", "ben", "cai"]
    draw(done["cai", 2])
    with mock.patch.object(computation, "masks_of", wraps=computation.masks_of) as loaded:
        assert dots()["pairs"] == 7
    assert loaded.call_count == 1


def test_a_flagged_reading_and_an_excluded_image_give_no_mark():
    study, done = drawn_study()
    put(done["cai", 1], answers=ABSENT | {"dots": 1}, marks={"dots": MARK}, flag="Blurred")
    images.exclude_image(image=study.images.get(number=2), reason="Wrong", actor=None)
    assert (dots()["pairs"], dots()["dice"]["value"]) == (1, pytest.approx(0.8))


def test_withdrawal_erases_marks_decisions_and_results():
    study, _done = drawn_study()
    client_for("manager").post(API + "images/1/regions/", {"question": "dots", "basis": "majority"})
    assert RegionDecision.objects.count() == 1
    images.withdraw_images(study=study, images=study.images.filter(number=1), actor=None)
    assert not RegionDecision.objects.exists()
    assert {each.image.number for each in [*Drawing.objects.all(), *ImageOverlap.objects.all()]} == {2}
    assert dots()["pairs"] == 3


def test_an_adjudicator_sees_no_names_and_changes_no_raters_mark():
    study, _done = drawn_study()
    client, url = client_for(add_member(study, "judge", "adjudicator").user), API + "images/1/regions/"
    seen = client.get(url).json()["questions"]["dots"]
    assert seen["raters"] is None
    assert np.array_equal(pixels(seen["majority"]), box(2, 0, 12, 10))
    assert client.post(url, {"question": "dots", "mask": MARK}).status_code == 400
    for _ in range(2):
        assert client.post(url, {"question": "dots", "mask": MARK, "reason": "Wider"}).status_code == 201
    assert RegionDecision.objects.count() == 1
    assert client.get(url).json()["questions"]["dots"] == seen | {"decision": mock.ANY}
    client.post(url, {"question": "dots", "basis": "none", "reason": "Mistake"})
    assert client.get(url).json()["questions"]["dots"] == seen


def test_the_model_region_comes_only_after_the_reading(assignment):
    images.set_training(image=assignment.image, training=True, actor=None)
    client_for("manager").post(API + "images/1/regions/", {"question": "dots", "mask": MARK})
    assert MARK["counts"] not in client_for("ana").get(API + "next/").content.decode()
    assert put(next_assignment(assignment.member), answers=ABSENT).json()["model_marks"] == {"dots": MARK}


def test_a_criterion_can_be_located_after_readings():
    study = make_study(pictures=1)
    (assignment,) = read_all(add_member(study, "ana"), lambda image: {"UL": 1})
    before = client_for("manager").get(API + "readings.csv").getvalue()
    client_for("manager").post("/studies/bcc/design/locate/", {"question": "UL"}, format="multipart")
    assert client_for("manager").get(API + "readings.csv").getvalue() == before
    answers = dict.fromkeys(study.protocol.keys, 0) | {"UL": 1}
    assert put(assignment, answers=answers, marks={"UL": MARK}).json()["marks"] == {"UL": MARK}


def test_a_model_region_does_not_become_an_adjudication(assignment):
    images.set_training(image=assignment.image, training=True, actor=None)
    client_for("manager").post(API + "images/1/regions/", {"question": "dots", "mask": MARK})
    images.set_training(image=assignment.image, training=False, actor=None)
    assert client_for("manager").get(API + "images/1/regions/").json()["questions"]["dots"]["decision"] is None


def test_a_consensus_that_has_changed_since_it_was_read_is_not_accepted():
    (_study, done), client = drawn_study(), client_for("manager")
    digest = client.get(API + "images/1/regions/").json()["questions"]["dots"]["marks_digest"]
    draw(done["cai", 1], dots=box(0, 0, 9, 9))
    sent = {"question": "dots", "basis": "majority", "marks_digest": digest}
    assert client.post(API + "images/1/regions/", sent).status_code == 409
