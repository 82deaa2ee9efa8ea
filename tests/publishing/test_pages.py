import zipfile

import pytest
from playwright.sync_api import expect

from annotations.studies.services import images
from tests import factories
from tests.browsing import assert_accessible
from tests.factories import client_for
from tests.releases.support import build

TABLE = "image,rater,PN\na,ann,1\na,bob,0\nb,ann,0\nb,bob,0\n"


@pytest.mark.browser
def test_a_manager_releases_compares_and_saves_the_report(page_for, background_jobs, tmp_path):
    study, page = factories.make_study(), page_for("manager")
    page.goto("/studies/bcc/publish/")
    expect(page.get_by_text("There is nothing to publish yet")).to_be_visible()
    for table in (TABLE, "image,rater,PN\na,cem,1\n"):
        factories.import_labels(study, table)
        page.reload()
        with page.expect_navigation():
            page.get_by_role("button", name="Make a release").click()
        expect(page.get_by_role("link", name="Download ZIP")).to_have_count(study.releases.count())
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download ZIP").first.click()
    assert download.value.suggested_filename == "bcc-release-2.zip"
    assert zipfile.ZipFile(download.value.path()).testzip() is None

    page.get_by_role("link", name="What changed").click()
    expect(page.get_by_role("row", name="a Pigment network Tie present (most votes)")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("link", name="Publish").click()
    page.get_by_role("link", name="Open the report").click()
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as SVG").first.click()
    assert download.value.path().read_text().startswith("<svg")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the report").click()
    download.value.save_as(saved := tmp_path / "report.html")

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(saved.as_uri())
    expect(page.locator("mark").first).to_have_css("font-style", "italic")
    assert requests == [saved.as_uri()]


def test_a_refused_form_keeps_what_was_typed(db):
    factories.import_labels(factories.make_study(), TABLE)
    typed = {"description": "For the paper", "validation_percent": 50, "test_percent": 50}
    page = client_for("manager").post("/studies/bcc/publish/", typed, format="multipart").content.decode()
    assert "must leave some images for training" in page
    assert "For the paper" in page


def test_a_withdrawn_release_offers_no_download(db):
    study = factories.make_study(pictures=2)
    build(study)
    images.withdraw_images(study=study, images=study.images.all()[:1], actor=None)
    for url in ("/studies/bcc/publish/", "/studies/bcc/publish/releases/1/"):
        page = client_for("manager").get(url).content.decode()
        assert "Consent withdrawn" in page
        assert "1.zip" not in page
    assert client_for("manager").get("/studies/bcc/publish/releases/1/", {"since": "x"}).status_code == 404


@pytest.mark.browser
def test_a_large_studys_report_opens_by_itself_once_written(page_for, monkeypatch):
    monkeypatch.setattr("annotations.studies.size.MOST_IMAGES", 0.5)
    factories.import_labels(factories.make_study(), TABLE)
    page = page_for("manager")
    page.goto("/studies/bcc/publish/")
    page.get_by_role("link", name="Open the report").click()
    expect(page.get_by_text("written in the background")).to_be_visible()
    assert_accessible(page)
    factories.run_jobs()
    expect(page.get_by_role("heading", name="GRRAS checklist")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the report").click()
    assert download.value.suggested_filename == "bcc-report.html"
