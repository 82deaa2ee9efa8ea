import pytest
from playwright.sync_api import expect

from annotations.classifiers import selectors
from tests.browsing import assert_accessible
from tests.classifiers.support import add_drawings
from tests.factories import client_for, make_study, make_user, run_jobs


@pytest.mark.browser
def test_a_manager_runs_an_experiment_and_an_admin_turns_its_model_on(page_for, quick_jobs):
    add_drawings(make_study())
    page = page_for(make_user("admin", admin=True))
    page.goto("/studies/bcc/ai/")
    assert_accessible(page)
    page.get_by_label("Model B learns from").select_option("Rater R1")
    page.get_by_role("button", name="Train both models").click()
    expect(page.get_by_role("alert")).to_contain_text("two different ground truths")
    page.get_by_label("Model B learns from").select_option("Majority")
    page.get_by_role("button", name="Train both models").click()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    run_jobs()

    expect(page.get_by_text("The two models answer differently")).to_be_visible()
    expect(page.get_by_role("img", name="ROC curves")).to_have_count(3)
    expect(page.get_by_role("img", name="Calibration")).to_have_count(3)
    assert_accessible(page)
    only_b = page.locator(".result-table tr", has_text="Ulceration").get_by_role("link").last
    count = int(only_b.inner_text())
    only_b.click()
    expect(page.locator(".differing > li")).to_have_count(count)
    page.go_back()
    page.get_by_role("link", name="Card of model B").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Model B: Majority")
    assert_accessible(page)
    expect(page.get_by_text("Validation on the training images decided")).to_be_visible()

    page.get_by_role("link", name="Triage model").click()
    expect(page.get_by_text("No model is on")).to_be_visible()
    for name in ("bcc-1a", "bcc-1b"):
        page.get_by_role("button", name=f"Turn on {name}").click()
        expect(page.get_by_text(f"Model {name} scores new referrals")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Turn off").click()
    expect(page.get_by_text("No model is on")).to_be_visible()
    assert selectors.enabled_model() is None


@pytest.mark.django_db
def test_without_the_extra_pages_and_the_api_say_how_to_add_it(monkeypatch):
    for module in (
        "frontend.classifiers.experiments",
        "frontend.classifiers.enabling",
        "annotations.classifiers.services",
    ):
        monkeypatch.setattr(f"{module}.extra_is_installed", lambda: False)
    make_study()
    client = client_for(make_user("admin", admin=True))
    refusal = client.post("/api/v1/studies/bcc/experiments/", {"a": "auto", "b": "majority"}, format="json")
    assert refusal.status_code == 409
    for response in (client.get("/studies/bcc/ai/"), client.get("/triage-model/"), refusal):
        assert b"scripts/start --ai" in response.content
