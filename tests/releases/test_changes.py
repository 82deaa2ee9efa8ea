import pytest

from annotations.consensus.services import decide
from annotations.releases.changes import changes_between
from annotations.studies.services import images, studies
from tests import factories
from tests.releases.scenes import PROTOCOL
from tests.releases.support import build

pytestmark = pytest.mark.django_db


def test_each_kind_of_change_is_told_apart():
    study, manager = factories.make_study(method="majority"), factories.make_user("manager")
    table = "".join(f"{image},{rater},0\n" for image in ("a", "b", "c", "gone", "private") for rater in ("ann", "bob"))
    factories.import_labels(study, f"image,rater,PN\n{table}")
    first = build(study, validation_percent=0, test_percent=0)
    assert changes_between(first, build(study, validation_percent=0, test_percent=0)).nothing

    factories.import_labels(study, "image,rater,PN\na,ann,1\na,cem,1\nnew,cem,0\n")
    decide(image=study.images.get(name="b"), question="PN", answer=0, reason="checked", actor=manager)
    images.exclude_image(image=study.images.get(name="gone"), reason="blurred", actor=manager)
    images.withdraw_images(study=study, images=[study.images.get(name="private")], actor=manager)
    third = build(study, validation_percent=0, test_percent=99)
    response = factories.client_for("manager").get("/api/v1/studies/bcc/releases/3/since/1/")
    changes = response.json()

    assert [row["image"] for side in ("added", "removed") for row in changes[f"images_{side}"]["listed"]] == [
        "new",
        "gone",
    ]
    assert (changes["images_withdrawn"], changes["raters_added"], changes["sources_changed"]) == (1, ["R3"], 1)
    assert b"private" not in response.content
    assert changes["readings"] == {"added": 2, "removed": 4, "corrected": 1}
    (answer,) = changes["answers_changed"]["listed"]
    assert (answer["image"], answer["question"]) == ("a", "PN")
    assert (answer["before"], answer["after"]) == (
        {"answer": "0", "status": "unanimous"},
        {"answer": "1", "status": "inferred"},
    )
    assert {(row["before"], row["after"]) for row in changes["splits_changed"]["listed"]} == {("train", "test")}
    assert changes["settings"] == {"test_percent": [0, 99]}
    assert changes_between(third, first).readings == {"added": 4, "removed": 2, "corrected": 1}


def test_releases_under_different_questions_can_be_compared():
    study = factories.make_study(pictures=1)
    first = build(study)
    studies.set_protocol(study=study, protocol=PROTOCOL, actor=factories.make_user("manager"))
    changes = changes_between(first, build(study))
    assert (changes.questions_changed, changes.answers_changed.count, changes.nothing) == (True, 0, False)


def test_large_releases_are_compared_once_by_a_job_and_again_after_a_withdrawal(monkeypatch):
    study, client = factories.make_study(pictures=1), factories.client_for("manager")
    build(study)
    factories.import_labels(study, "image,rater,PN\nprivate,ann,1\nimage1,ann,0\n")
    build(study)
    url, page = "/api/v1/studies/bcc/releases/2/since/1/", "/studies/bcc/publish/releases/2/"
    at_once = client.get(url).json()
    monkeypatch.setattr("annotations.releases.changes.MOST_AT_ONCE", 0)
    assert client.get(url).status_code == 202
    assert "Compare releases 1 and 2" in client.get(page).text
    assert factories.run_jobs() == 1
    assert client.get(url).json() == at_once
    assert ">private<" in client.get(page).text
    images.withdraw_images(study=study, images=study.images.filter(name="private"), actor=None)
    assert client.get(url).status_code == 202
    factories.run_jobs()
    assert "private" not in client.get(url).text
