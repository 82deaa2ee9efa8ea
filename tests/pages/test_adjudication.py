import pytest
from playwright.sync_api import expect

from annotations.consensus.models import Decision
from annotations.studies.services import studies
from tests.browsing import assert_accessible
from tests.factories import add_member, client_for, import_labels, make_study, make_user, run_jobs

URL = "/studies/bcc/adjudicate/"
# On PN: image1 is 3 to 1, image2 is 2 to 1, image3 is tied and image4 is unanimous.
VOTES = {"image1": "1110", "image2": "110", "image3": "10", "image4": "00"}


@pytest.fixture
def study(db):
    study = make_study(pictures=4, method="majority")
    rows = (f"{image},Dr{rater},{vote}\n" for image, votes in VOTES.items() for rater, vote in enumerate(votes))
    import_labels(study, "image,rater,PN\n" + "".join(rows))
    add_member(study, "judge", "adjudicator")
    run_jobs()
    return study


def test_the_queue_has_ties_first_then_the_least_certain_and_names_nobody(study):
    pages = [client_for("judge").get(URL, {"skip": skip}) for skip in range(4)]
    assert [page.context["dispute"].image.name for page in pages[:3]] == ["image3", "image2", "image1"]
    assert "skipped the rest" in pages[3].text
    assert not any(name in page.text for page in pages for name in ("Dr0", "Dr1", "image3"))


def test_a_decision_needs_a_reason(study):
    page = client_for("judge").post(
        f"{URL}?image=3&question=PN", {"action": "decide", "answer": "1"}, format="multipart"
    )
    assert "Give a reason" in page.text
    assert not Decision.objects.exists()


def test_a_colleagues_decision_is_not_replaced_unseen(study):
    add_member(study, "second", "adjudicator")

    def decide(username, answer, seen):
        form = {"action": "decide", "answer": answer, "reason": f"Says {username}", "seen": seen}
        return client_for(username).post(f"{URL}?image=3&question=PN", form, format="multipart")

    decide("judge", "1", seen=0)
    refused, first = decide("second", "0", seen=0), Decision.objects.get()
    assert all(text in refused.text for text in ("decided this meanwhile", "Says judge", f'"seen" value="{first.pk}"'))
    decide("second", "0", seen=first.pk)
    assert Decision.objects.get(is_current=True).answer == "0"


def test_an_adjudicator_who_also_rates_waits_for_the_unblinding(study):
    add_member(study, "judge", "rater")
    assert client_for("judge").get(URL).status_code == 403
    studies.unblind_study(study=study, actor=make_user("manager"))
    assert client_for("judge").get(URL).status_code == 200


@pytest.mark.browser
def test_deciding_by_keyboard_and_being_contradicted(page_for, study):
    page = page_for("judge")
    page.goto(URL)
    assert_accessible(page)
    expect(page.locator("h1")).to_have_text("3 disputed answers, 1 tied")
    with page.expect_navigation():
        for key in ("1", "q", "Enter"):
            page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("2 disputed answers")
    with page.expect_navigation():
        page.keyboard.press("s")
    with page.expect_navigation():
        page.keyboard.type("2tOnly 1 corner shows lines\n")
    assert list(Decision.objects.order_by("pk").values_list("image__name", "answer", "reason", "author__username")) == [
        ("image3", "1", "Clear on review", "judge"),
        ("image1", "0", "Only 1 corner shows lines", "judge"),
    ]

    import_labels(study, "image,rater,PN\nimage3,Dr9,0\n")
    run_jobs()
    page.goto(URL)
    page.get_by_role("link", name="A later reading contradicts 1 decision").click()
    assert_accessible(page)
    page.get_by_role("link", name="Image 3").click()
    page.get_by_role("button", name="Take the decision back").click()
    expect(page.locator("tbody tr")).to_have_count(1)
