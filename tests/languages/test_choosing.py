"""Who gets which language."""

import io
import zipfile
from datetime import UTC, datetime

import pytest
from django.core import mail
from django.urls import reverse

from annotations.accounts.models import User
from annotations.accounts.services import issue_token
from annotations.jobs.models import Job
from annotations.studies.services.reminders import remind_raters
from tests.factories import add_member, client_for, import_labels, make_study, make_user, picture, run_jobs, upload
from tests.languages.spanish import in_spanish, words_on
from tests.writes.forms import form_on, said

pytestmark = pytest.mark.django_db
URL = "/api/v1/studies/bcc/images/"
AS_A_PAGE = {"HTTP_ACCEPT": "text/html"}


@pytest.mark.parametrize(
    ("header", "heading"),
    [
        ("es", "Iniciar sesión"),
        ("es-MX", "Iniciar sesión"),
        ("ca,es;q=0.8", "Iniciar sesión"),
        ("en-US,es;q=0.5", "Sign in"),
        ("fr", "Sign in"),
        ("\x7f;;q=", "Sign in"),
    ],
)
def test_the_browser_chooses_before_anyone_signs_in(header, heading):
    assert heading in words_on(client_for(None).get("/login/", HTTP_ACCEPT_LANGUAGE=header))


def test_a_spanish_page_says_who_translated_it():
    assert "modelo de lenguaje, y ningún clínico" in words_on(in_spanish(None).get("/login/"))
    assert "language model" not in words_on(client_for(None).get("/login/"))


def test_the_switch_lasts_for_the_browser_or_else_for_the_account():
    visitor = client_for(None)
    chosen = visitor.post("/language/", {"language": "es", "next": "/password/"}, format="multipart")
    assert (chosen.url, chosen.cookies["django_language"]["max-age"]) == ("/password/", "")
    assert "Iniciar sesión" in words_on(visitor.get("/login/"))

    chosen = in_spanish("ana").post(
        "/language/", {"language": "en-gb", "next": "//elsewhere.example"}, format="multipart"
    )
    assert (chosen.url, "django_language" in chosen.cookies) == ("/", False)
    assert "Your account" in words_on(in_spanish("ana").get("/account/"))
    assert client_for("ana").post("/language/", {"language": "xx"}, format="multipart").status_code == 400


def test_the_account_page_sets_the_language_and_gives_it_back_to_the_browser():
    client = client_for("ana")
    form_on(client.get("/account/"), "profile").send(language="es")
    page = client.get("/account/")
    assert "Guardado." in words_on(page)
    form_on(page, "profile").send(language="")
    assert "Saved." in words_on(client.get("/account/"))


def test_a_script_gets_english_whatever_its_owner_chose():
    token = issue_token(user=make_user("ana", language="es"), name="script")
    asked = {"path": "/api/v1/studies/none/", "HTTP_AUTHORIZATION": f"Bearer {token}"}
    assert client_for(None).get(**asked).json() == {"detail": "There is nothing here, or it is not shared with you."}
    assert "Aquí no hay nada" in client_for(None).get(**asked, HTTP_ACCEPT_LANGUAGE="es").json()["detail"]


def test_mail_is_in_the_language_of_whoever_gets_it(settings):
    settings.MAIL_CONFIGURED = True
    study = make_study(pictures=1)
    for name, language in (("ana", "es"), ("ben", ""), ("cruz", "")):
        make_user(name, email=f"{name}@example.org", language=language)
        add_member(study, name)
    in_spanish("cruz").get("/studies/", **AS_A_PAGE)
    in_spanish("ben").get("/login/state/")  # a poll says nothing of what its person reads
    remind_raters(study=study, actor=None)
    run_jobs()
    assert {message.to[0][:3]: message.subject for message in mail.outbox} == {
        "ana": "Hay imágenes esperando su lectura",
        "ben": "Images are waiting for your reading",
        "cru": "Hay imágenes esperando su lectura",
    }
    assert User.objects.get(username="cruz").language == ""


def test_a_job_and_its_decoder_speak_the_language_of_the_request():
    study = make_study()
    damaged = picture(size=(900, 700), format="JPEG")[:-5000]  # large enough to go to a decoding process
    sent = in_spanish("manager").post(URL, {"files": [upload("a.jpg", damaged)]}, format="multipart")
    assert "truncad" in sent.json()["rejected"][0]["reason"]
    cut_short = io.BytesIO()
    with zipfile.ZipFile(cut_short, "w") as archive:
        archive.writestr("b.jpg", damaged)
    in_spanish("manager").post(URL, {"files": [upload("b.zip", cut_short.getvalue())]}, format="multipart")
    run_jobs()
    (rejected,) = Job.objects.get(subject=study.subject, language="es").result["rejected"]
    assert "truncad" in rejected["reason"]


def test_a_tab_from_before_a_change_of_language_loses_neither_its_edit_nor_the_language():
    client = client_for("ana")
    older = form_on(client.get("/account/"), "profile")
    client.post("/language/", {"language": "es"}, format="multipart")
    told = older.send(first_name="Ana")
    assert "Esto ha cambiado" in said(told)
    assert form_on(told, "profile").send().status_code == 302
    assert User.objects.values_list("first_name", "language").get(username="ana") == ("Ana", "es")


@pytest.mark.parametrize(("client", "written"), [(client_for, "15 Jan 2020"), (in_spanish, "15 ene 2020")])
def test_a_date_is_written_as_its_reader_would(client, written):
    import_labels(study := make_study(), "image,rater,PN\na,ana,1\n")
    study.imports.update(created_at=datetime(2020, 1, 15, 12, tzinfo=UTC))
    assert written in client("manager").get(reverse("import", args=[study.slug])).text
