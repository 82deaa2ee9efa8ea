import hashlib

import pytest
from django.core.files.storage import default_storage

from annotations.accounts.models import AuditEvent
from annotations.jobs import services as jobs
from annotations.releases import selectors, services
from annotations.releases.models import Release
from annotations.studies.services import images, members, studies
from tests import factories
from tests.factories import body, client_for, run_jobs
from tests.releases.support import build, fetch, opened, rows_of

URL = "/api/v1/studies/bcc/releases/"


@pytest.fixture
def study(db):
    study = factories.make_study(pictures=3)
    factories.read_all(factories.add_member(study, "ann"))
    factories.read_all(factories.add_member(study, "bob"), lambda image: {"PN": int(image.number == 1)})
    return study


def withdraw(study, name):
    images.withdraw_images(study=study, images=[study.images.get(name=name)], actor=None)


def during_the_build(monkeypatch, action, *, before):
    """Act once, after the snapshot: before the ZIP is written, or after."""
    write, pending = services.write_archive, [action]

    def interrupted(*arguments, **options):
        if before and pending:
            pending.pop()()
        summary = write(*arguments, **options)
        if pending:
            pending.pop()()
        return summary

    monkeypatch.setattr(services, "write_archive", interrupted)


def stored_files(release):
    return default_storage.listdir(f"releases/{release.pk}")[1]


@pytest.mark.parametrize("options", [{"content_type": "application/json"}, {"format": "multipart"}])
def test_an_empty_post_makes_a_release_that_answers_202_until_built(study, options):
    client = client_for("manager")
    made = client.post(URL, **options)
    assert (made.status_code, made.json()["number"], made.json()["state"]) == (201, 1, "building")
    assert client.get(f"{URL}1.zip").status_code == 202
    run_jobs()
    response, shown = client.get(f"{URL}1.zip", HTTP_ACCEPT="application/zip"), client.get(f"{URL}1/").json()
    assert (response.status_code, response["Content-Type"]) == (200, "application/zip")
    assert hashlib.sha256(body(response)).hexdigest() == shown["sha256"]
    assert (shown["state"], shown["summary"]["pictures"], shown["summary"]["answers"]["tie"]) == ("ready", 0, 1)
    assert client.get(f"{URL}2.zip").status_code == client.get(f"{URL}{10**30}.zip").status_code == 404
    assert AuditEvent.objects.filter(action="release.downloaded").count() == 1


@pytest.mark.parametrize(
    "options", [{"test_percent": 85}, {"test_percent": -1}, {"licence": "x" * 201}, {"include_images": "perhaps"}]
)
def test_bad_options_are_refused_and_take_no_number(study, options):
    assert client_for("manager").post(URL, options, format="json").status_code == 400
    assert not Release.objects.exists()


def test_a_study_without_images_has_nothing_to_release_but_one_without_readings_has(db):
    study = factories.make_study()
    assert client_for("manager").post(URL).status_code == 409
    factories.add_pictures(study, ["only"])
    assert [row["PN_status"] for row in rows_of(build(study), "consensus.csv")] == ["unread"]


def test_a_release_stays_byte_identical(study):
    release, manager = build(study, include_images=True), factories.make_user("manager")
    first = body(fetch(release))
    factories.read_all(factories.add_member(study, "cem"), lambda image: {"UL": 1})
    members.exclude_rater(member=study.members.get(name="ann"), reason="left", actor=manager)
    studies.update_study(study=study, actor=manager, title="Renamed", method="majority")
    jobs.restart(release.job)
    assert body(fetch(build(study))) != first
    assert body(fetch(release)) == first


def test_numbers_are_distinct_under_concurrency(transactional_db):
    study = factories.make_study(pictures=1)
    made = factories.at_once(*[lambda: services.request_release(study=study, actor=None).number] * 6)
    assert sorted(made) == [1, 2, 3, 4, 5, 6]


def test_a_withdrawal_bars_the_releases_that_hold_the_image_and_deletes_their_files(study):
    earlier = build(study)
    factories.add_pictures(study, ["late"])
    holding = build(study, include_images=True)
    withdraw(study, "late")
    assert list(selectors.releases_holding(study.images.exclude(withdrawn_at=None))) == [holding]
    assert [fetch(release).status_code for release in (earlier, holding, build(study))] == [200, 410, 200]
    assert [release.number for release in selectors.usable_releases(study)] == [3, 1]
    assert "late" not in selectors.released_truth(holding).labels.images
    assert not default_storage.exists(holding.path)
    with default_storage.open(earlier.path) as file:
        assert hashlib.sha256(file.read()).hexdigest() == earlier.sha256


@pytest.mark.parametrize("before", [True, False])
def test_a_withdrawal_during_the_build_starts_it_again(study, monkeypatch, before):
    def withdraw_and_purge():
        default_storage.delete(study.images.get(name="image2").first_file.path)
        withdraw(study, "image2")

    during_the_build(monkeypatch, withdraw_and_purge, before=before)
    release = build(study, include_images=True)
    assert [row["image"] for row in rows_of(release, "consensus.csv")] == ["image-000001", "image-000003"]
    assert "images/image-000002.png" not in opened(release).namelist()
    assert len(stored_files(release)) == 1


def test_readings_that_arrive_during_the_build_are_in_no_part_of_it(study, monkeypatch):
    during_the_build(monkeypatch, lambda: factories.read_all(factories.add_member(study, "cem")), before=True)
    release = build(study)
    assert len(rows_of(release, "readings.csv")) == release.summary["readings"] == 6
    assert "6 readings were made" in opened(release).read("README.md").decode()


def test_a_cancelled_build_stores_nothing_and_can_be_run_again(study, monkeypatch):
    release = services.request_release(study=study, actor=None)
    during_the_build(monkeypatch, lambda: jobs.cancel(release.job), before=False)
    run_jobs()
    assert (fetch(release).status_code, stored_files(release), release.images.count()) == (409, [], 0)
    default_storage.save(f"releases/{release.pk}/of-a-killed-worker.zip", factories.upload("x", "x"))
    jobs.restart(release.job)
    run_jobs()
    assert (fetch(release).status_code, len(stored_files(release))) == (200, 1)


def test_a_failed_build_says_why(study):
    default_storage.delete(study.images.get(name="image2").first_file.path)
    release = services.request_release(study=study, actor=None, include_images=True)
    run_jobs()
    response = fetch(release)
    assert response.status_code == 409
    assert "The picture of image-000002 is missing" in response.json()["detail"]
    assert client_for("manager").get(URL).json()["results"][0]["state"] == "failed"
