import numpy as np
import pytest
from django.utils import translation
from playwright.sync_api import expect

from concordance.ability.extra import load_arviz
from tests import factories
from tests.ability.scenes import finish, read_study, start, tables
from tests.ability.simulated import score
from tests.browsing import assert_accessible, sign_in
from tests.installation import PASSWORD, current_agreement, wait_until
from tests.languages.spanish import in_spanish

TAB = "/studies/bcc/ability/"


def text(url, query=None):
    response = factories.client_for("manager").get(url, query)
    assert response.status_code == 200
    return factories.without_tokens(response.content.decode())


def test_an_empty_study_says_what_to_do_and_why_it_cannot_be_fitted(db, extra):
    factories.make_study()
    assert "No fit yet" in text(TAB)
    request = {"question": "BCC", "truth": "leave-one-out", "model": "all"}
    assert b"No rater has answered BCC yet" in factories.client_for("manager").post(TAB, request, "multipart").content


def test_without_the_extra_the_page_says_how_to_add_it_and_old_fits_still_open(db, monkeypatch):
    assessment = finish(start(read_study()))
    monkeypatch.setattr("concordance.ability.extra.find_spec", lambda name: None)
    assert "dermconsensus[ability]" in text(TAB)
    assert "R1 is better than R2" in text(f"{TAB}{assessment.pk}/")


def test_a_fit_that_did_not_converge_shows_no_raters_or_cases(db):
    html = text(f"{TAB}{finish(start(read_study()), score=score(max_rhat=1.3)).pk}/")
    assert "did not converge" in html
    assert not any(word in html for word in ("R1", "<svg", "Hardest"))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"a": "R1", "b": "R1"}, "two different raters"),
        ({"threshold": "nan"}, "Enter a number"),
        ({"a": "X"}, "valid choice"),
    ],
)
def test_a_bad_comparison_is_explained(db, query, message):
    assert message in text(f"{TAB}{finish(start(read_study())).pk}/", query)


def test_names_stay_text(db):
    assessment = finish(start(read_study()), raters=('"><script>', "<b>", "R3"))
    assert not any(tag in text(url) for tag in ("<script>", "<b>") for url in (TAB, f"{TAB}{assessment.pk}/"))


@pytest.mark.browser
def test_the_threshold_changes_the_verdict_and_cases_show_their_pictures(page_for):
    assessment, page = finish(start(read_study())), page_for("manager")
    page.goto(f"{TAB}{assessment.pk}/")
    page.get_by_label("Compared with").select_option("R3")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("R1 and R3 cannot be told apart")).to_be_visible()
    page.get_by_label("Threshold").fill("60")
    page.get_by_label("Threshold").press("Enter")
    expect(page.get_by_text("which reaches the 60% threshold")).to_be_visible()
    expect(page.locator("small.aside").first).to_be_hidden()
    page.get_by_label("Also show").check()
    expect(page.locator("small.aside").first).to_be_visible()
    page.locator(".case img").first.scroll_into_view_if_needed()
    expect(page.locator(".case img").first).to_have_js_property("naturalWidth", 320)
    assert_accessible(page)


@pytest.mark.browser
@pytest.mark.timeout(1800)
def test_a_real_worker_cancels_one_fit_and_finishes_another_without_delaying_statistics(
    extra, one_machine, open_page, tmp_path
):
    api, (labels, _) = one_machine.add_users(boss={"admin": True})["boss"], tables()
    api.post("studies/", json={"slug": "bcc", "title": "BCC", "protocol": "bcc"}).raise_for_status()
    api.post("studies/bcc/labels/", files={"file": ("labels.csv", labels)}).raise_for_status()
    current_agreement(api, "bcc")
    request = {"question": "BCC", "truth": "consensus", "model": "all", "draws": 20_000}
    slow = api.post("studies/bcc/ability/", json=request).raise_for_status().json()
    wait_until(lambda: "Model 1 of 7" in api.get(slow["job"]["url"]).json()["message"], 400)
    api.post("studies/bcc/labels/", files={"file": ("more.csv", "image,rater,BCC\nextra,R1,1")}).raise_for_status()
    assert current_agreement(api, "bcc")["images"] == 25
    assert api.get(slow["job"]["url"]).json()["state"] == "running"

    page = sign_in(open_page(one_machine.url), "boss", PASSWORD)
    page.goto(TAB)
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled")).to_be_visible()
    page.get_by_label("The consensus of all raters").check()
    page.get_by_label("Model").select_option("original")
    page.get_by_role("button", name="Start the fit").click()
    expect(page.get_by_text("is better than R2").first).to_be_visible(timeout=400_000)
    expect(page.get_by_text("which flatters them")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the posterior").click()
    download.value.save_as(tmp_path / "posterior.nc")
    assert load_arviz().from_netcdf(tmp_path / "posterior.nc").posterior.theta.shape[2:] == (3, 2, 2)


def test_a_stored_headline_is_in_its_readers_language_whoever_asked_for_the_fit(db):
    with translation.override("es"):
        assessment = start(read_study())
    too_few_present = np.tile([[90, 10], [1, 1]], (3, 1, 1))
    finish(assessment, counts=too_few_present)
    assert "When the truth is “absent”" in text(TAB)
    assert "ausente" in in_spanish("manager").get(TAB).text
