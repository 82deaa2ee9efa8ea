import pytest
from playwright.sync_api import expect

from annotations.jobs.models import Job, State
from annotations.studies.services import studies
from tests.browsing import assert_accessible
from tests.factories import add_member, make_study, read_all, reconstructed_study, run_jobs
from tests.pages.results_scenes import mixed_study
from tests.shared_data import shared

pytestmark = pytest.mark.browser


def test_the_page_catches_up_and_keeps_the_readers_place(page_for):
    study = reconstructed_study()
    page = page_for("manager")
    page.goto("/studies/bcc/results/questions/8/")
    live, section = page.locator("#live"), page.get_by_text("Confusion matrices against the reference")
    section.click()
    place = section.bounding_box()["y"]

    late = add_member(study, "D5")
    expect(live).to_contain_text("Behind: updating")
    expect(live).to_have_attribute("data-current", "false")
    run_jobs()
    expect(live).to_have_attribute("data-current", "true")

    late.study.refresh_from_db()
    expect(live).to_have_attribute("data-revision", str(late.study.revision))
    expect(page.locator("#raters").get_by_role("row", name="D5 no data")).to_be_visible()
    expect(page.locator("#reference-matrices")).to_have_attribute("open", "")
    expect(section).to_be_focused()
    assert section.bounding_box()["y"] == pytest.approx(place, abs=60)


def test_an_empty_page_fills_and_says_what_goes_wrong(page_for):
    study = make_study(pictures=2)
    run_jobs()
    page = page_for("manager")
    page.goto("/studies/bcc/results/")
    expect(page.get_by_text("No reading counts yet")).to_be_visible()
    assert_accessible(page)

    page.context.set_offline(True)
    expect(page.get_by_text("The server cannot be reached")).to_be_visible()
    expect(page.get_by_text("Up to date")).to_be_hidden()
    read_all(add_member(study, "D1"))
    Job.objects.update(state=State.FAILED, error="The disk is full.")
    page.context.set_offline(False)
    expect(page.get_by_text("The disk is full.")).to_be_visible()
    expect(page.get_by_text("The server cannot be reached")).to_be_hidden()

    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("Behind: updating")).to_be_visible()
    run_jobs()
    expect(page.locator("#headline")).to_contain_text("2 by 1 rater")

    page.context.clear_cookies()
    expect(page.get_by_text("you were signed out")).to_be_visible()


def test_from_a_kappa_to_its_images_and_one_of_them(page_for):
    study = reconstructed_study()
    add_member(study, "D5")
    studies.unblind_study(study=study, actor=None)
    run_jobs()
    page = page_for("D5")
    page.goto("/studies/bcc/results/")
    assert_accessible(page)
    page.get_by_role("link", name="0.0720").click()
    expect(page.locator("#conditions")).to_contain_text("D3 and D4 both answered")
    expect(page.get_by_role("heading", name="204 images")).to_be_visible()
    page.get_by_role("link", name="with a difference").click()
    expect(page.locator("#conditions")).to_contain_text("They differ")
    assert_accessible(page)
    page.locator("#tiles a").first.click()
    expect(page.get_by_role("row", name="Pigment network").first).to_contain_text("≠")
    assert_accessible(page)

    page.goto("/studies/bcc/gallery/")
    page.get_by_label("Question").select_option("BCC")
    page.get_by_label("Consensus answer").select_option(label="no")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".consensus td:last-child")).to_have_text(["no"] * page.locator("#tiles > li").count())


def test_a_manager_uploads_predictions_and_compares_them(page_for):
    reconstructed_study()
    page = page_for("manager")
    page.goto("/studies/bcc/results/compare/")
    for name in ("d1", "em"):
        page.get_by_label("CSV or Excel file").set_input_files(shared(f"bcc-concordance/predictions-{name}.csv"))
        page.get_by_label("Name", exact=True).fill(name)
        page.get_by_role("button", name="Preview the predictions").click()
        page.get_by_role("button", name="Import these predictions").click()
        expect(page.get_by_role("button", name=f"Remove {name}")).to_be_visible()
        expect(page.get_by_text(f"“{name}” was added.")).to_be_in_viewport()
    expect(page.get_by_role("row", name="Blue-gray ovoid nests")).to_contain_text("12.9706")
    assert_accessible(page)
    page.get_by_label("With", exact=True).select_option("rater:D2")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("columnheader", name="Only D2")).to_be_visible()


def test_the_deeper_pages_are_accessible_and_fit_a_tablet(page_for):
    mixed_study()
    page = page_for("manager", viewport={"width": 768, "height": 1024})
    for path in ("questions/", "questions/5/", "pairs/", "raters/?rater=R1"):
        page.goto(f"/studies/mixed/results/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 768
        assert_accessible(page)
