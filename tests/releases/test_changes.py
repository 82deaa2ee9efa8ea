import json
import zipfile
from pathlib import Path

import pytest

from annotations.consensus.services import decide
from annotations.jobs.models import Job
from annotations.releases.changes import changes_between
from annotations.releases.inventory import read_inventory
from annotations.releases.models import Contents
from annotations.studies import imports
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
    named = {row["key"]: row["change"] for row in changes.protocol_changes}
    assert (named["PN"], named["grade"], named["SW"]) == ("described", "added", "removed")


def test_large_releases_are_compared_once_by_a_job_and_again_after_a_withdrawal(monkeypatch):
    study, client = factories.make_study(pictures=1), factories.client_for("manager")
    build(study)
    factories.import_labels(study, "image,rater,PN\nprivate,ann,1\nimage1,ann,0\n")
    build(study)
    url, page = "/api/v1/studies/bcc/releases/2/since/1/", "/studies/bcc/publish/releases/2/"
    at_once = client.get(url).json()
    monkeypatch.setattr("annotations.studies.size.MOST_IMAGES", 0.5)
    assert client.get(url).status_code == 202
    assert "Compare releases 1 and 2" in client.get(page).text
    factories.run_jobs()
    assert Job.objects.get(kind="releases.compare").state == "done"
    assert client.get(url).json() == at_once
    assert ">private<" in client.get(page).text
    images.withdraw_images(study=study, images=study.images.filter(name="private"), actor=None)
    assert client.get(url).status_code == 202
    factories.run_jobs()
    assert "private" not in client.get(url).text


def biopsied_study():
    study = factories.make_study()
    factories.import_labels(study, "image,rater,BCC\n" + "".join(f"{i},{r},1\n" for i in "abcde" for r in "xy"))
    imports.import_reference(study=study, data=b"image,BCC\na,1\nb,1\nc,1\nd,1\n", actor=None)
    imports.import_metadata(study=study, data=b"image,age,site\na,61,cheek\ne,47,arm\n", actor=None)
    return study


def facts(listing, what="field"):
    return [(row["image"], row.get(what) or row["question"], row["before"], row["after"]) for row in listing.listed]


@pytest.mark.parametrize("inventory_kept", [True, False])
def test_biopsies_and_details_are_compared_by_image(inventory_kept):
    study = biopsied_study()
    first = build(study, rename_images=False)
    if not inventory_kept:
        Contents.objects.update(inventory="")
    assert changes_between(first, build(study, rename_images=False)).nothing
    imports.import_reference(study=study, data=b"image,BCC\na,0\nb,0\nc,0\n", actor=None)
    imports.import_metadata(study=study, data=b"image,age,site\na,62,cheek\n", actor=None)
    changes = changes_between(first, build(study))
    assert facts(changes.references_changed) == [(image, "BCC", "1", "0") for image in "abc"]
    assert facts(changes.details_changed) == [("a", "age", "61", "62")]
    page = factories.client_for("manager").get("/studies/bcc/publish/releases/3/").text
    assert ("3 reference results changed" in page, "Both hold the same" in page) == (True, False)


def test_a_withdrawn_image_leaves_the_inventory_and_the_others_are_still_compared():
    study = biopsied_study()
    first = build(study)
    images.withdraw_images(study=study, images=study.images.filter(name="e"), actor=None)
    assert "upper extremity" not in Contents.objects.get().inventory
    imports.import_metadata(study=study, data=b"image,age,site\na,62,cheek\n", actor=None)
    first.refresh_from_db()
    second = build(study)
    assert facts(changes_between(first, second).details_changed) == [("a", "age", "61", "62")]

    Contents.objects.filter(release=first).update(inventory="")
    assert not changes_between(first, second).complete
    assert "could not be compared" in factories.client_for("manager").get("/studies/bcc/publish/releases/2/").text


def test_readings_decisions_pictures_title_and_experience_are_each_named():
    study, manager = biopsied_study(), factories.make_user("manager")
    first = build(study, include_images=True)
    factories.import_labels(study, "image,rater,BCC\na,x,0\n")
    decide(image=study.images.get(name="b"), question="BCC", answer=1, reason="checked", actor=manager)
    factories.add_pictures(study, ["c"])
    study.members.filter(name="x").update(years=3)
    studies.update_study(study=study, actor=manager, title="Another")
    changes = changes_between(first, build(study, include_images=True))
    assert facts(changes.readings_changed, "change") == [("a", "corrected", {"BCC": "1"}, {"BCC": "0"})]
    assert [(row["image"], row["after"]["status"]) for row in changes.sources.listed] == [("b", "adjudicated")]
    assert [row[:3] for row in facts(changes.details_changed)] == [("c", "picture", "")]
    assert changes.settings.keys() == {"pictures", "title", "seniority"}
    assert factories.client_for("manager").get("/studies/bcc/publish/releases/2/").status_code == 200


def test_a_release_of_the_first_version_can_be_compared_from_its_zip():
    with (Path(__file__).parents[1] / "fixtures/backups/0.1.0/exports/release.zip").open("rb") as file:
        count = json.loads(zipfile.ZipFile(file).read("release.json"))["images"]
        inventory = read_inventory(file, range(count))
    assert any(name.startswith("reference:") for facts in inventory.images.values() for name in facts)
    assert "Ground truth" in inventory.methods
