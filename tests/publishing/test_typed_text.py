import csv
import io

import lxml.html
import pytest

from annotations.consensus.services import decide
from annotations.studies import imports
from annotations.studies.services import images, members, readings, studies
from tests import factories
from tests.erasure.support import unpacked
from tests.factories import add_predictions, body, client_for
from tests.releases.support import build, fetch, rows_of
from tests.writes.forms import form_on, said

pytestmark = pytest.mark.django_db
PUBLISH = "/studies/bcc/publish/"


@pytest.fixture
def study():
    """Smith is in everything that can be typed about a patient or a rater."""
    study = factories.make_study(instructions="Ask Smith", repeat_percent=100, repeat_gap_days=0)
    manager, names = factories.make_user("manager"), [f"Smith_John_195{n}" for n in range(6)]
    factories.add_pictures(study, names)
    factories.add_pictures(study, ["Smith_training"], training=True)
    about = "".join(f"{name},Smith-L{n},Smith-P{n},Smith 07700 900461{' cheek' * n}\n" for n, name in enumerate(names))
    imports.import_metadata(study=study, data=f"image,lesion,patient,site\n{about}".encode(), actor=manager)
    images.add_example(study=study, question="UL", data=factories.picture(), caption="Smith's", actor=manager)
    for name in ("ann.smith", "bob.smith", "cem.smith"):
        rater = factories.add_member(study, name)
        while assignment := factories.next_assignment(rater):
            flag = "Smith is blurred" * (assignment.image.number == 3 and assignment.occasion == 1)
            readings.submit_reading(assignment=assignment, answers=factories.ALL_ABSENT, comment="Smith", flag=flag)
        studies.update_study(study=study, actor=manager, instructions=f"Ask Smith or {name}")
    members.exclude_rater(member=rater, reason="Knows Mr Smith", actor=manager)
    factories.add_pictures(study, ["Smith_unread"])
    biopsies = f"image,BCC\n{names[0]},1\nSmith_unread,1\nSmith_awaited,0\n"
    imports.import_reference(study=study, data=biopsies.encode(), actor=manager)
    add_predictions(study=study, name="Smith's", data=f"image,PN\n{names[0]},1\n".encode(), actor=manager)
    decide(image=study.images.get(name=names[1]), question="PN", answer=1, reason="Smith said", actor=manager)
    images.exclude_image(image=study.images.get(name=names[5]), reason="Mr Smith's tattoo", actor=manager)
    return study


def leaks(response):
    assert response.status_code == 200
    found = unpacked("file", body(response))
    return [place for place, data in found if b"smith" in data.lower() or b"900461" in data]


def test_default_releases_and_reports_hold_nothing_that_was_typed(study):
    client = client_for("manager")
    build(study, rename_images=False, typed_sites=True)  # a choice that must not carry over
    assert form_on(client.get(PUBLISH)).send(include_images="on").status_code == 302
    assert client.post(PUBLISH, {"validation_percent": 15, "test_percent": 15}, format="multipart").status_code == 302
    for options in ({}, {"rename_images": None}):
        assert client.post("/api/v1/studies/bcc/releases/", options, format="json").status_code == 201
    factories.run_jobs()
    chosen, *defaults = study.releases.order_by("number")
    assert "file:images.csv" in leaks(fetch(chosen))
    assert [leaks(fetch(release)) for release in defaults] == [[]] * 4
    assert [row["site"] for row in rows_of(defaults[0], "images.csv")] == ["", *["head/neck"] * 4, ""]
    assert [leaks(client.get(PUBLISH + file)) for file in ("report/", "report.html", "figures.zip")] == [[]] * 3


def test_the_key_names_each_image_that_is_not_withdrawn(study):
    release = build(study)
    published = [row["image"] for row in rows_of(release, "images.csv")]
    images.withdraw_images(study=study, images=study.images.filter(number=1), actor=None)
    key = list(csv.DictReader(io.StringIO(client_for("manager").get("/api/v1/studies/bcc/releases/1/key.csv").text)))
    assert [row["image"] for row in key] == published[1:]
    assert (key[0]["name"], key[0]["patient"]) == ("Smith_John_1951", "Smith-P1")


def test_only_names_that_the_manager_saw_are_published(study):
    page = client_for("manager").get(PUBLISH)
    assert "Smith_John_1950" in page.text
    with_names, without = form_on(page), form_on(client_for("manager").get(PUBLISH))
    factories.add_pictures(study, ["Jones_Ann"])
    assert without.send(typed_sites="on").status_code == 302
    refused = with_names.send(keep_names="on")
    assert "The images' names are no longer the same." in said(refused)
    assert (study.releases.count(), "Jones_Ann" in refused.text) == (1, True)
    assert form_on(refused).send().status_code == 302
    factories.run_jobs()
    assert rows_of(study.releases.get(number=1), "images.csv")[0]["site"] == "Smith 07700 900461"
    assert rows_of(study.releases.get(number=2), "images.csv")[-1]["image"] == "Jones_Ann"


def test_text_typed_between_the_request_and_the_build_is_not_published(study):
    form_on(client_for("manager").get(PUBLISH)).send(typed_sites="on")
    imports.import_metadata(study=study, data=b"image,site\nSmith_unread,ring Jones\n", actor=None)
    factories.run_jobs()
    release = study.releases.get()
    assert (release.built_at, release.job.state) == (None, "failed")
    assert "changed after you asked for it" in release.job.error


@pytest.mark.parametrize("most_images", [1000, 0.5], ids=["small", "large"])
def test_the_report_quotes_only_reasons_that_the_manager_saw_and_chose(study, monkeypatch, most_images):
    monkeypatch.setattr("annotations.studies.size.MOST_IMAGES", most_images)
    client = client_for("manager")

    def opened(address):
        client.get(address)
        factories.run_jobs()
        return client.get(address, follow=True)

    (address,) = lxml.html.fromstring(client.get(PUBLISH).text).xpath("//a[contains(@href, 'reasons=')]/@href")
    assert "tattoo" in opened(address).text
    assert "tattoo" not in opened(PUBLISH + "report/").text
    images.exclude_image(image=study.images.get(number=1), reason="Jones", actor=None)
    assert "reasons for exclusions changed" in said(opened(address))
