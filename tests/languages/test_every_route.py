"""Every page is wholly in Spanish, and nothing that a program reads changes with the language."""

import io
import re
import zipfile

import pytest
from django.db import transaction
from django.urls import reverse
from django.utils import translation

from annotations.releases.services import request_release
from tests.access.scene import build_scene
from tests.access.test_routes import AREAS
from tests.factories import add_pictures, body, client_for, make_study, reconstructed_study, run_jobs
from tests.languages.spanish import english_on, in_spanish, numbers_that_a_browser_cannot_read

pytestmark = [pytest.mark.slow, pytest.mark.django_db]

# What the scenes' users typed.
TYPED = ("Rater twice", "rater", "Growing for a year.", "Left cheek")
COLUMNS_TO_TYPE = "image, rater, round"
MOMENTS = re.compile(rb"\d{4}-\d\d-\d\d[T ][\d:.]+(Z|\+00:00)?|\d\d:\d\d")


def content_of(data):
    if not data.startswith(b"PK"):
        return MOMENTS.sub(b"", data)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: MOMENTS.sub(b"", archive.read(name)) for name in archive.namelist()}


def seen_on(page):
    return [set(marks.split()) for marks in re.findall(rb'name="_seen" value="([^"]*)"', page)]


def fetched(client, route, scene):
    with transaction.atomic():
        response = client.get(reverse(route.name, args=route.args(scene)), route.data(scene))
        content = body(response)
        transaction.set_rollback(True)
    return response, content


@pytest.mark.parametrize("name", AREAS)
def test_pages_follow_the_language_and_downloads_do_not(name):
    area, scene = AREAS[name], build_scene()
    getattr(area, "prepare", lambda scene: None)(scene)
    wrong = {}
    for route in (route for route in area.ROUTES if route.method == "GET" and route.allowed):
        user = scene.users[min(route.allowed)]
        response, content = fetched(in_spanish(user), route, scene)
        is_download = "attachment" in response.get("Content-Disposition", "")
        if "text/html" in response.get("Content-Type", "") and content and not is_download:
            html = content.decode()
            wrong[route.name] = [
                *english_on(html, (COLUMNS_TO_TYPE, *TYPED)),
                *numbers_that_a_browser_cannot_read(html),
            ]
            # Or a change of language in another tab would make this one stale.
            if (seen := seen_on(content)) and seen != seen_on(fetched(client_for(user), route, scene)[1]):
                wrong[route.name].append("what its forms saw depends on the language")
        elif response.status_code == 200 and route.name != "login-state":
            wrong[route.name] = content_of(content) != content_of(fetched(client_for(user), route, scene)[1])
    assert {route: found for route, found in wrong.items() if found} == {}


def test_the_published_study_reads_in_spanish_and_exports_alike():
    study = reconstructed_study()
    for path in ("", "questions/", "questions/1/", "questions/8/", "raters/", "raters/?rater=D4", "pairs/"):
        response = in_spanish("manager").get(f"/studies/bcc/results/{path}")
        assert (response.status_code, english_on(response.text)) == (200, set()), path
    assert "Concordancia leve, κ 0,14." in in_spanish("manager").get("/studies/bcc/results/questions/1/").text
    for path in (
        "/api/v1/studies/bcc/agreement/",
        "/api/v1/studies/bcc/consensus.csv",
        "/studies/bcc/publish/report.html",
    ):
        spanish, english = (content_of(body(client("manager").get(path))) for client in (in_spanish, client_for))
        assert len(english) > 1000
        assert spanish == english, path
    assert study.protocol.questions[0].label == "Pigment network"


def test_a_release_is_the_same_whoever_asked_for_it():
    study = make_study()
    add_pictures(study, ["a", "b", "c"])
    with translation.override("es"):
        request_release(study=study, actor=None)
    run_jobs()
    files = content_of(body(in_spanish("manager").get("/api/v1/studies/bcc/releases/1.zip")))
    assert b"Pigment network" in files["README.md"]
    assert [name for name, content in files.items() if re.search("Retículo|imágenes|Presente".encode(), content)] == []
