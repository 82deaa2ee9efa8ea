import pytest
from playwright.sync_api import expect

from annotations.consensus.models import Decision
from annotations.studies.services import studies
from concordance import METHODS
from tests.browsing import assert_accessible
from tests.factories import add_member, client_for, import_labels, make_study, make_user, run_jobs, without_tokens
from tests.pages.results_scenes import images_at
from tests.writes.forms import form_on, said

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
    assert not any(name in without_tokens(page.text) for page in pages for name in ("Dr0", "Dr1", "image3"))


def test_a_decision_needs_a_reason(study):
    page = client_for("judge").post(
        f"{URL}?image=3&question=PN", {"action": "decide", "answer": "1"}, format="multipart"
    )
    assert "Give a reason" in page.text
    assert not Decision.objects.exists()


def opened(username, action):
    address = f"{URL}?image=3&question=PN"
    return form_on(client_for(username).get(address), action, to=address)


def test_a_colleagues_decision_is_not_replaced_unseen(study):
    add_member(study, "second", "adjudicator")
    stale = opened("second", "decide")
    opened("judge", "decide").send(answer="1", reason="Says judge")
    refused = stale.send(answer="0", reason="Says second")
    assert "judge has decided “Present”" in said(refused)
    assert Decision.objects.get().answer == "1"
    form_on(refused, "decide", to=stale.address).send()
    assert Decision.objects.get(is_current=True).reason == "Says second"


def test_taking_back_spares_a_colleagues_newer_decision(study):
    add_member(study, "second", "adjudicator")
    opened("judge", "decide").send(answer="1", reason="Mine")
    stale = opened("judge", "take-back")
    opened("second", "decide").send(answer="0", reason="Theirs")
    assert "second has decided “Absent”" in said(stale.send())
    assert Decision.objects.get(is_current=True).reason == "Theirs"


def test_a_vote_that_arrives_meanwhile_is_shown_before_the_decision(study):
    stale = opened("judge", "decide")
    import_labels(study, "image,rater,PN\nimage3,Dr9,0\n")
    assert "The votes are now: Present 1, Absent 2" in said(stale.send(answer="1", reason="Clear"))
    assert not Decision.objects.exists()


@pytest.mark.parametrize("method", METHODS)
def test_split_votes_lead_the_queue_at_an_honest_probability(db, method):
    study = make_study(method=method)
    votes = ["1110", "0001", "0000", "1111", "0000", "0010", "1111", "0000", "1100", "1100", "1010", "0110"]
    rows = (f"i{image},Dr{rater},{vote}\n" for image, own in enumerate(votes) for rater, vote in enumerate(own))
    import_labels(study, "image,rater,PN\n" + "".join(rows))
    run_jobs()
    pages = [client_for("manager").get(URL, {"skip": skip}).context for skip in range(7)]
    assert {page["dispute"].image.name for page in pages[:4]} == {"i8", "i9", "i10", "i11"}
    assert all(page["mark"] and page["dispute"].certainty < 0.6 for page in pages[:4])
    assert not any(page["mark"] for page in pages[4:])
    show = pages[0]["dispute"].status
    assert images_at(f"/studies/bcc/gallery/?show={show}") == pages[0]["queue"].leading[show] > 0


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
    expect(page.locator("h1")).to_have_text("3 disputed answers")
    expect(page.locator("#leading .badge")).to_have_text("1 tied")
    for key in ("1", "q", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("2 disputed answers")
    page.go_back()
    expect(page.locator("#decision")).to_contain_text("Image 3.")
    page.go_forward()
    expect(page.locator("#decision")).to_contain_text("Image 2.")
    expect(page.locator("#decision :checked")).to_have_count(0)
    with page.expect_navigation():
        page.keyboard.press("s")
    page.keyboard.type("2tOnly 1 corner shows lines\n")
    expect(page.locator("h1")).to_have_text("1 disputed answer")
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
