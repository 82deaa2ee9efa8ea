"""A private field may hold a diagnosis. Every page and file that can be fetched is searched for one."""

import io
import zipfile

import pytest
from django.db import transaction

from annotations.jobs.models import Job
from annotations.studies.services import studies, uploads
from tests.access import routes_publishing, routes_reading, routes_results, routes_studies
from tests.access.scene import build_scene
from tests.access.test_routes import call
from tests.factories import add_member, body, client_for, make_study, picture, run_jobs, upload
from tests.imports.support import S, bring, send
from tests.releases.support import readable

pytestmark = pytest.mark.django_db

SECRET = "morphoeic"


def blind_manager(study):
    member = add_member(study, "blind", "manager")
    study.members.filter(pk=member.pk).update(is_rater=True)
    return member


def holds_secret(content):
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return SECRET.encode() in readable(content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return any(holds_secret(archive.read(name)) for name in archive.namelist())


@pytest.mark.slow
@pytest.mark.parametrize("area", [routes_publishing, routes_reading, routes_results, routes_studies])
def test_only_a_managers_audited_look_at_an_image_shows_them(area):
    scene = build_scene()
    study, blind = scene.study, blind_manager(scene.study)
    rows = "".join(f"{name},60,{SECRET}\n" for name in study.images.values_list("name", flat=True))
    bring(study, "metadata", f"image,age,histology note\n{rows}", {"columns": {"histology note": "field"}})
    getattr(area, "prepare", lambda scene: None)(scene)
    run_jobs()

    def showing(user):
        client, found = client_for(user), set()
        for route in (route for route in area.ROUTES if route.method == "GET"):
            with transaction.atomic():
                shown = holds_secret(body(call(client, route, scene)))
                if shown and not study.members.filter(pk=blind.pk, first_look_at__isnull=False).exists():
                    found.add(route.name)
                transaction.set_rollback(True)
        return found

    assert showing("manager") == ({"manage-image", "api:images"} if area is routes_studies else set())
    assert [showing(user) for user in ("blind", "rater", "adjudicator")] == [set()] * 3
    studies.unblind_study(study=study, actor=scene.users["manager"])
    run_jobs()
    assert showing("rater") == set()


@pytest.mark.parametrize(
    ("purpose", "table", "fields"),
    [
        ("metadata", "image,note\na,other\n", {"dry_run": True}),
        ("reference", f"image,BCC\na,{SECRET} thing\nb,maybe\n", {}),
    ],
    ids=["a plan", "a refusal"],
)
def test_another_managers_job_shows_nothing_to_one_who_is_still_blind(monkeypatch, purpose, table, fields):
    study = make_study()
    blind = blind_manager(study)
    bring(study, "metadata", f"image,note\na,{SECRET}\n")
    monkeypatch.setattr(uploads, "LARGEST_TABLE_IN_REQUEST", 5)
    started = send(purpose, table, **fields).json()
    run_jobs()
    assert SECRET in client_for("manager").get(started["url"]).text
    veiled = client_for("blind").get(started["url"])
    assert (SECRET in veiled.text, veiled.json()["state"]) == (False, Job.objects.get(pk=started["id"]).state)
    blind.refresh_from_db()
    assert blind.first_look_at is None
    client_for("blind").get(f"{S}images/")
    assert SECRET in client_for("blind").get(started["url"]).text


def test_the_report_of_a_zip_quotes_no_table_to_a_manager_who_is_still_blind():
    blind_manager(make_study())
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(f"{SECRET}.png", picture(1))
        archive.writestr("metadata.csv", f"image,age\nscans/{SECRET}.png,60\n")
    client_for("manager").post(f"{S}images/", {"files": upload("set.zip", packed.getvalue())}, format="multipart")
    run_jobs()
    assert f"as {SECRET}" in client_for("manager").get("/studies/bcc/images/").text
    page = client_for("blind").get("/studies/bcc/images/").text
    assert ("metadata.csv" in page, SECRET in page) == (True, False)
