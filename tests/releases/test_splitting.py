from collections import Counter, defaultdict

import pytest

from annotations.releases import services
from annotations.studies import imports
from tests import factories
from tests.erasure.support import drawing, offer, resaved
from tests.releases.support import build, opened, rows_of

pytestmark = pytest.mark.django_db


def study_of(size, about=None):
    study = factories.make_study()
    factories.import_labels(study, "image,rater,PN\n" + "".join(f"i{n},ann,1\n" for n in range(size)))
    if about:
        describe(study, size, about)
    return study


def describe(study, size, about):
    rows = "".join(f"i{n},{about(n)}\n" for n in range(size))
    imports.import_metadata(study=study, data=f"image,lesion,patient\n{rows}".encode(), actor=None)


def test_lesions_numbered_within_each_patient_are_distinct():
    release = build(study_of(200, lambda n: f"{n % 2 + 1},p{n // 2}"))
    rows = rows_of(release, "splits.csv")
    assert [len({row[column] for row in rows}) for column in ("lesion", "patient")] == [200, 100]
    assert len({(row["patient"], row["split"]) for row in rows}) == 100
    assert min(Counter(row["split"] for row in rows).values()) >= 20
    assert "200 lesions and 100 patients" in opened(release).read("README.md").decode()


def test_a_collapsed_split_is_refused_at_once_and_can_be_done_without():
    study, client = study_of(40, lambda n: f"{n % 2 + 1},"), factories.client_for("manager")
    response = client.post("/api/v1/studies/bcc/releases/", {}, format="json")
    assert response.status_code == 400
    assert "they form 2 groups; the largest, linked by a lesion, has 20. Import metadata" in response.text
    assert not study.releases.exists()
    assert build(study, validation_percent=0, test_percent=0).summary["splits"]["train"] == 40


def test_a_split_that_collapses_before_the_build_is_not_released():
    study = study_of(10)
    release = services.request_release(study=study, actor=None)
    describe(study, 10, lambda n: ",unknown patient")
    factories.run_jobs()
    release.refresh_from_db()
    assert (release.built_at, release.job.state) == (None, "failed")
    assert "cannot be split as asked" in release.job.error


def test_a_pilot_fills_every_split_and_keeps_them_as_it_grows():
    study = study_of(3)
    first = {row["image"]: row["split"] for row in rows_of(build(study), "splits.csv")}
    assert sorted(first.values()) == ["test", "train", "validation"]
    factories.import_labels(study, "image,rater,PN\n" + "".join(f"more{n},ann,1\n" for n in range(16)))
    assert first.items() < {row["image"]: row["split"] for row in rows_of(build(study), "splits.csv")}.items()


def test_near_duplicates_share_a_split_and_the_manager_is_shown_them():
    study = factories.make_study()
    for seed in range(8):
        offer(study, original := drawing(seed), f"{seed}-original.jpg")
        offer(study, resaved(original, "PNG", 0.7), f"{seed}-copy.png")
    splits = defaultdict(set)
    for row in rows_of(build(study, rename_images=False, validation_percent=33, test_percent=33), "splits.csv"):
        splits[row["image"][0]].add(row["split"])
    assert [len(found) for found in splits.values()] == [1] * 8
    assert "8 groups of near-duplicates</a>" in factories.client_for("manager").get("/studies/bcc/publish/").text
